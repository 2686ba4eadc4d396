// Package host builds and runs the programs with which the tests drive the real library.
//
// It assumes that the test's main is Main, and that make and a C compiler are installed.
package host

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Root is the top folder of the checkout.
var Root = func() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}()

// Dir holds the library and all that is built for this run of the tests.
var Dir string

// Main builds the library into a scratch folder and runs the tests. If THREADSHIM_TEST_BUILD names
// a folder with a built library, as it does under `make test`, that one is copied instead.
func Main(m *testing.M) {
	var err error
	if Dir, err = os.MkdirTemp("", "threadshim-"); err != nil {
		panic(err)
	}
	code := 1
	build := exec.Command("make", "-C", Root, "BUILD="+Dir)
	if from := os.Getenv("THREADSHIM_TEST_BUILD"); from != "" {
		build = exec.Command("cp", "-P", from+"/libthreadshim.so", from+"/libthreadshim.so.1", Dir)
	}
	if out, err := build.CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "%v: %v\n%s", build, err, out)
	} else {
		code = m.Run()
	}
	_ = os.RemoveAll(Dir)
	os.Exit(code)
}

// Library is the path of the shared library.
func Library() string { return filepath.Join(Dir, "libthreadshim.so") }

// Path returns a path inside the checkout.
func Path(parts ...string) string { return filepath.Join(Root, filepath.Join(parts...)) }

// Missing skips a test for want of a Debian package. Under CI it fails the test.
func Missing(t testing.TB, debianPackage string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("the Debian package %s is missing; `make deps` installs it", debianPackage)
	}
	t.Skipf("needs the Debian package %s; `make deps` installs it", debianPackage)
}

// Need calls Missing unless the program is on the PATH.
func Need(t testing.TB, program, debianPackage string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		Missing(t, debianPackage)
	}
}

// NeedFile returns the path of a library that the compiler can find, or calls Missing.
func NeedFile(t testing.TB, library, debianPackage string) string {
	t.Helper()
	path := strings.TrimSpace(Command("gcc", "-print-file-name="+library).Succeed(t).Stdout)
	if !filepath.IsAbs(path) {
		Missing(t, debianPackage)
	}
	return path
}

var built sync.Map // of command lines to func() (string, error)

// Compile runs a compiler with warnings as errors and returns the path of its output. The same
// command line is run only once.
func Compile(t testing.TB, compiler string, args ...string) string {
	t.Helper()
	once, _ := built.LoadOrStore(compiler+" "+strings.Join(args, " "), sync.OnceValues(func() (string, error) {
		dir, err := os.MkdirTemp(Dir, "host-")
		if err != nil {
			return "", err
		}
		output := filepath.Join(dir, "host")
		common := []string{"-Wall", "-Wextra", "-Werror", "-O1", "-g", "-pthread", "-I", Path("include"), "-o", output}
		if text, err := exec.Command(compiler, append(common, args...)...).CombinedOutput(); err != nil {
			return "", fmt.Errorf("%s %v: %w\n%s", compiler, args, err, text)
		}
		return output, nil
	}))
	output, err := once.(func() (string, error))()
	require.NoError(t, err)
	return output
}

// CompilerFor returns gcc or g++, by the source's extension.
func CompilerFor(t testing.TB, source string) string {
	t.Helper()
	if filepath.Ext(source) != ".cpp" {
		return "gcc"
	}
	Need(t, "g++", "g++")
	return "g++"
}

// LinkFlags links a program against the library.
func LinkFlags() []string { return []string{"-L", Dir, "-lthreadshim", "-Wl,-rpath," + Dir} }

// Build links a source file of the checkout against the library.
func Build(t testing.TB, source string, flags ...string) Cmd {
	t.Helper()
	return Command(Compile(t, CompilerFor(t, source), slices.Concat([]string{Path(source)}, flags, LinkFlags())...))
}

// Mode is how a host gets the library.
type Mode string

// The modes.
const (
	Linked Mode = "linked"
	Dlopen Mode = "dlopen"
)

// Suite builds a file of cases from tests/hosts; see support/check.h there. For Dlopen the cases
// become a plugin, which a launcher that is not linked against the library loads after it.
func Suite(t testing.TB, mode Mode, name string, flags ...string) Cmd {
	t.Helper()
	support := Path("tests/hosts/support")
	common := []string{"-D_GNU_SOURCE", "-fPIC", "-I", support}
	objects := []string{
		Compile(t, "gcc", append(common, "-c", filepath.Join(support, "check.c"))...),
		Compile(t, "gcc", append(common, "-c", filepath.Join(support, "usage.c"))...),
	}
	flags = slices.Concat(common, objects, flags)
	source := filepath.Join("tests/hosts", name)
	if mode == Linked {
		return Build(t, source, flags...)
	}
	plugin := Build(t, source, append(flags, "-shared")...)
	launcher := []string{filepath.Join(support, "launcher.c")}
	if CompilerFor(t, source) == "g++" { // valgrind reports leaks in a libstdc++ that came by dlopen
		launcher = append(launcher, "-Wl,--no-as-needed", "-lstdc++")
	}
	return Command(Compile(t, "gcc", launcher...), Library(), plugin.Args[0])
}

// BothModes runs a subtest with the suite linked, and one with it loaded through dlopen.
func BothModes(t *testing.T, name string, test func(*testing.T, Cmd), flags ...string) {
	t.Helper()
	for _, mode := range []Mode{Linked, Dlopen} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			test(t, Suite(t, mode, name, flags...))
		})
	}
}

// EveryCase runs each CASE of a suite in a process of its own, and requires it to pass in silence.
func EveryCase(t *testing.T, suite Cmd) {
	t.Helper()
	names := strings.Fields(suite.With("--list").Succeed(t).Stdout)
	require.NotEmpty(t, names)
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			require.Empty(t, suite.With(name).Succeed(t).Stderr)
		})
	}
}
