package install

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/threadshim/threadshim/tests/internal/host"
)

const (
	demo      = "examples/wordcount/wordcount.c"
	win32Host = "tests/install/testdata/win32.c"
	// A second program for a CMakeLists.txt of the manual, and the files that the package names.
	cmakeExtras = `
add_executable(port port.c)
target_link_libraries(port threadshim::win32)
file(READ "${threadshim_SUPPRESSIONS}" suppressions)
file(READ "${threadshim_VERSION_SCRIPT}" script)
`
)

func (u *user) startProject(cmakeLists string) {
	u.t.Helper()
	host.Need(u.t, "cmake", "cmake")
	u.copy(demo, "project/main.c")
	u.copy(win32Host, "project/port.c")
	write(u.t, u.path("project/CMakeLists.txt"), cmakeLists+cmakeExtras)
}

// buildsAgainst builds and runs programs on an installed library, once the sources are gone.
func (u *user) buildsAgainst(libdir, exports string) {
	t := u.t
	t.Helper()
	host.Need(t, "pkg-config", "pkg-config")
	u.remove("origin")
	u.startProject(fromManual(t, "README.md", "find_package"))
	inProject := exports + "\ncd project\n"

	u.sh(inProject + fromManual(t, "README.md", "pkg-config --cflags"))
	u.runsDemo("project/main", libdir)
	u.sh(inProject+`cc port.c -o port $(pkg-config --cflags --libs threadshim-win32)
		LD_LIBRARY_PATH=$1 ./port
		test -s "$(pkg-config --variable=suppressions threadshim)"
		test -s "$(pkg-config --variable=version_script threadshim)"`, u.path(libdir))

	u.sh(inProject + "cmake -B build; cmake --build build; build/port")
	u.runsDemo("project/build/main", libdir)
}

func homeExports(t *testing.T) string { return fromManual(t, "README.md", "export PKG_CONFIG_PATH") }

// makeFor runs make in the checkout, on the library that the tests have built.
func makeFor(args ...string) host.Cmd {
	return host.Command("make", "-s", "-C", host.Root, "BUILD="+host.Dir, "-o", host.Library()).With(args...)
}

func TestTheDemoRunsAfterAnInstallFromGit(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.sh(fromManual(t, "README.md", "git clone"))
	assert.Contains(t, u.sh("make -C threadshim demo DIR=docs"), "nothing is live")
	u.sh("cd threadshim\n" + fromManual(t, "examples/README.md", "cc ") + "build/linked")
	assert.Empty(t, u.sh("git -C threadshim status --porcelain"))
	u.remove("threadshim")
	u.buildsAgainst(".local/lib", homeExports(t))
}

func TestTheDemoRunsFromThePackages(t *testing.T) {
	t.Parallel()
	host.Need(t, "dpkg-deb", "dpkg")
	makeFor("dist").Under("sh", "-c", `umask 077 && exec "$@"`, "sh").Succeed(t)
	withPackages := func(t *testing.T) *user {
		t.Parallel()
		u := newUser(t)
		u.sh(`cp "$1"/dist/* .`, host.Dir)
		return u
	}

	t.Run("tarball", func(t *testing.T) {
		u := withPackages(t)
		assert.Empty(t, u.sh(`tar -tvf *.tar.gz | sed -E '\,^(drwxr-xr-x|-rw-r--r--|lrwxrwxrwx) root/root ,d'`))
		u.sh(fromManual(t, "README.md", "tar -x"))
		u.buildsAgainst(".local/lib", homeExports(t))
	})
	t.Run("deb", func(t *testing.T) {
		u := withPackages(t)
		assert.Empty(t, u.sh(`dpkg-deb -c *.deb | sed -E '\,^(drwxr-xr-x|-rw-r--r--|lrwxrwxrwx) root/root ,d'`))
		assert.Equal(t, "libc6 (>= 2.34), libgcc-s1", u.sh("dpkg-deb -f *.deb Depends"), "the README names this glibc")
		u.sh(strings.Replace(strings.TrimSpace(fromManual(t, "README.md", "apt install")), "sudo apt install", "dpkg-deb -x", 1) + " root")
		libdir := "root/usr/lib/" + u.sh("cc -print-multiarch")
		u.buildsAgainst(libdir, "export CMAKE_PREFIX_PATH=~/root/usr PKG_CONFIG_PATH=~/"+libdir+"/pkgconfig")
	})
}

func TestTheDemoRunsWithACMakeSubproject(t *testing.T) {
	t.Parallel()
	host.Need(t, "ninja", "ninja-build")
	u := newUser(t)
	u.startProject(fromManual(t, "docs/install.md", "FetchContent"))
	// Ninja is the stricter generator: it must be told which step makes the library.
	u.sh(`cd project; cmake -B build -G Ninja -DURL="$URL"; cmake --build build --target main port
		build/port; cmake --install build --prefix ~/app`)
	u.remove("origin", "project")
	u.runsDemo("app/bin/main", "app/lib")
}

func TestUninstallRemovesWhatInstallAddedAndNoMore(t *testing.T) {
	t.Parallel()
	stage := filepath.Join(t.TempDir(), "a stage")
	others := []string{"opt/my tools/include/other.h", "opt/my tools/lib64/pkgconfig/other.pc"}
	for _, other := range others {
		write(t, filepath.Join(stage, other), "")
	}
	where := []string{"DESTDIR=" + stage, "PREFIX=/opt/my tools/", "LIBDIR=/opt/my tools/lib64"}

	makeFor("install").With(where...).Succeed(t)
	makeFor("install").With(where...).Succeed(t) // over an earlier one
	installed := filesIn(t, filepath.Join(stage, "opt/my tools"))
	assert.Subset(t, installed, []string{
		"include/threadshim.h", "include/threadshim.hpp", "lib64/libthreadshim.so", "lib64/libthreadshim.so.1",
		"share/doc/threadshim/docs/c.md", "share/doc/threadshim/" + demo,
	})
	assert.NotContains(t, installed, "include/include.go")

	makeFor("uninstall").With(where...).Succeed(t)
	assert.Equal(t, others, filesIn(t, stage))
}

func TestInstallNeedsNoGoUnderSudoAndTakesATilde(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	host.Command("make", "-C", host.Root, "BUILD="+host.Dir, "GO=false", "install", "PREFIX=~/local").
		Env("SUDO_USER=someone", "HOME="+home).Succeed(t)
	assert.FileExists(t, filepath.Join(home, "local/include/threadshim.h"))
}

func TestCMakeTakesOnlyACompatibleVersion(t *testing.T) {
	t.Parallel()
	host.Need(t, "cmake", "cmake")
	prefix := t.TempDir()
	makeFor("install", "PREFIX="+prefix).Succeed(t)
	for version, found := range map[string]bool{"": true, "1": true, "1.0.0 EXACT": true, "0.9": false, "1.99": false, "2": false} {
		dir := t.TempDir()
		find := "find_package(threadshim " + version + " REQUIRED)\n"
		write(t, filepath.Join(dir, "CMakeLists.txt"), "cmake_minimum_required(VERSION 3.16)\nproject(p NONE)\n"+find+find)
		r := host.Command("cmake", "-B", "build", "-DCMAKE_PREFIX_PATH="+prefix).In(dir).Run(t)
		assert.Equal(t, found, r.Code == 0, "version %q\n%s", version, r.Stderr)
	}
}

func TestTheLeakGuideWorksOnAnInstalledLibrary(t *testing.T) {
	t.Parallel()
	host.Need(t, "valgrind", "valgrind")
	host.Need(t, "pkg-config", "pkg-config")
	u := newUser(t)
	makeFor("install", "PREFIX="+u.path(".local")).Succeed(t)
	check := func(work string) host.Result {
		write(t, u.path("main.c"), strings.Replace(fromManual(t, "docs/leaks.md", "int main("), "/* ... the program's work ... */", work, 1))
		return u.shell(homeExports(t) + fromManual(t, "README.md", "pkg-config --cflags") + fromManual(t, "docs/leaks.md", "valgrind")).Run(t)
	}
	clean := check("void free(void *); thread_finalize(0, free, NULL);")
	assert.Zero(t, clean.Code, clean.Stderr)
	leaky := check("__builtin_malloc(4321); thread_attach(NULL);")
	assert.Equal(t, 1, leaky.Code)
	assert.Contains(t, leaky.Stderr, "4,321 bytes in 1 blocks")
}
