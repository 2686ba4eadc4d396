// Package groups tests groups, shutdown, the exit rules, stopping, helpers and the C++ header.
package groups

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/threadshim/threadshim/tests/internal/host"
)

func TestMain(m *testing.M) { host.Main(m) }

const testdata = "../groups/testdata/"

// suite builds all the C cases into one host.
func suite(t *testing.T, mode host.Mode) host.Cmd {
	t.Helper()
	var objects []string
	for _, name := range []string{"calls.c", "finalizers.c"} {
		objects = append(objects, host.Compile(t, "gcc", "-D_GNU_SOURCE", "-fPIC",
			"-I", host.Path("tests/hosts/support"), "-c", host.Path("tests/groups/testdata", name)))
	}
	return host.Suite(t, mode, testdata+"common.c", objects...)
}

func inBothModes(t *testing.T, test func(*testing.T, host.Cmd)) {
	t.Helper()
	for _, mode := range []host.Mode{host.Linked, host.Dlopen} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			test(t, suite(t, mode))
		})
	}
}

func TestC(t *testing.T) {
	t.Parallel()
	inBothModes(t, host.EveryCase)
}

func TestCIsCleanUnderValgrind(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, cases host.Cmd) { cases.With("--all").Valgrind(t).Succeed(t) })
}

func TestHelpersEndWhenIdleAndComeBack(t *testing.T) {
	t.Parallel()
	assert.Empty(t, suite(t, host.Linked).With("helpers_end_when_idle_and_come_back").Succeed(t).Stderr)
}
