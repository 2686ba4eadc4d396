package install

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/threadshim/threadshim/tests/internal/host"
)

// addModule makes a Go module of the folder "project", and adds threadshim as the README says.
func (u *user) addModule() {
	u.t.Helper()
	u.env = append(u.env, "GOMODCACHE="+u.path("modules"))
	u.sh("cd project; go mod init example.com/project\n" + fromManual(u.t, "README.md", "go get"))
	u.remove("origin")
}

func TestANewProgramGetsTheModuleFromGit(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	write(t, u.path("project/main.go"), fromManual(t, "README.md", "package main"))
	u.addModule()
	assert.Equal(t, "512 MiB for C", u.sh("cd project; go run ."))
}

func TestAGoPluginOffersTheCAPIFromAnotherModule(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for _, name := range []string{"plugin.go", "plugin.map"} {
		u.copy("examples/goplugin/"+name, "project/"+name)
	}
	u.addModule()
	u.sh("cd project\n" + fromManual(t, "docs/install.md", "go list -m"))
	plugin := u.path("project/libplugin.so")

	buildAndRun := func() {
		u.sh("cd project; rm -f libplugin.so\n" + fromManual(t, "docs/install.md", "-buildmode=c-shared"))
		assert.ElementsMatch(t, append(exportsOf(t, host.Library()), "plugin_start"), exportsOf(t, plugin))
		program := host.Compile(t, "gcc", host.Path("examples/goplugin/host/host.c"), plugin)
		assert.ElementsMatch(t, []string{
			"2 threads before the shutdown", "0 threads after the shutdown",
			"C: the thread was asked to stop", "Go: the thread was asked to stop",
		}, lines(t, host.Command(program)))
	}
	buildAndRun()

	u.sh("cd project; go mod vendor")
	u.remove("modules")
	u.env = append(u.env, "GOPROXY=off")
	buildAndRun()
}
