package guest

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadshim/threadshim/tests/internal/host"
)

func TestCPythonThroughCtypes(t *testing.T) {
	t.Parallel()
	host.Need(t, "python3", "python3")
	assert.Contains(t, host.Command("python3", source("ctypes_host.py"), host.Library()).Succeed(t).Stderr, "Ran 6 tests")
}

func TestAJVMKeepsItsExceptions(t *testing.T) {
	t.Parallel()
	host.Need(t, "javac", "default-jdk-headless")
	javac, _ := exec.LookPath("javac")
	javac, err := filepath.EvalSymlinks(javac)
	require.NoError(t, err)
	jdk, classes := filepath.Join(javac, "../.."), t.TempDir()
	glue := host.Build(t, "tests/guest/testdata/jvm/glue.c", "-shared", "-fPIC", "-I", jdk+"/include", "-I", jdk+"/include/linux")
	host.Command(javac, "-J-XX:TieredStopAtLevel=1", "-d", classes, source("jvm/Host.java")).Succeed(t)
	r := host.Command(jdk+"/bin/java", "-Xbatch", "-cp", classes, "Host", glue.Args[0]).In(classes).Succeed(t)
	assert.Equal(t, "loaded 3\ncreated 3\ncreated 3\nmain 3\nattached 3\n", r.Stdout)
}

func TestASecondGoLibrary(t *testing.T) {
	t.Parallel()
	other := filepath.Join(t.TempDir(), "other.so")
	host.Command("go", "build", "-buildmode=c-shared", "-o", other, ".").In(source("other")).Succeed(t)

	t.Run("keeps its preemption and its panics", func(t *testing.T) {
		both := host.Command(host.Compile(t, "gcc", "-D_GNU_SOURCE", source("two_runtimes.c")))
		libraries := []string{host.Library(), other}
		both.With(libraries...).Succeed(t)
		slices.Reverse(libraries)
		both.With(libraries...).Succeed(t)
	})
	t.Run("makes the changes that ours must not", func(t *testing.T) {
		load := host.Command(host.Compile(t, "gcc", source("load.c"), snapshot(t)), other, "gently")
		before, after := statesOf(t, load)
		assert.NotEqual(t, before, after)
	})
}
