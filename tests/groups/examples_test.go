package groups

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadshim/threadshim/tests/internal/host"
)

func TestTheLauncherFollowsTheExitRules(t *testing.T) {
	t.Parallel()
	launcher := host.Build(t, "examples/launcher/launcher.c")
	program := host.Build(t, "examples/launcher/program.c", "-shared", "-fPIC").Args[0]
	for how, want := range map[string]struct{ outcome, report string }{
		"return":      {"main worker hook 3", "^$"},
		"exit":        {"main hook 4", "^$"},
		"fail":        {"main hook 1", `"main" failed: the program gave up`},
		"fail-worker": {"main hook 3", `"worker" failed: the worker gave up`},
		"interrupt":   {"main stopped hook 3", "^$"},
		"hang":        {"main hook 130", "^$"},
		"nonsense":    {"2", "^usage:"},
	} {
		r := launcher.With(program, how).Run(t)
		assert.Equal(t, want.outcome, strings.TrimSpace(outcome(r)), how)
		assert.Regexp(t, want.report, r.Stderr, how)
	}
	missing := launcher.With("./missing.so").Run(t)
	assert.Equal(t, 127, missing.Code)
	assert.Contains(t, missing.Stderr, "missing.so")
}

type holdings struct{ round, heap, mappings, threads int }

// reloadPlugin runs the plugin example, and returns what its host held after a tenth of the rounds
// and at the end. The host itself fails unless every dlclose unloads the plugin.
func reloadPlugin(t *testing.T, rounds int, flags ...string) (early, late holdings) {
	t.Helper()
	code := host.Compile(t, host.CompilerFor(t, "plugin.cpp"), "-std=c++17", "-O0", "-fPIC", "-c", host.Path("examples/plugin/plugin.cpp"))
	plugin := host.Build(t, "tests/groups/testdata/link.cpp", append(flags, code, "-shared")...).Args[0]
	second := filepath.Join(t.TempDir(), "second.so")
	bytes, err := os.ReadFile(plugin)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(second, bytes, 0o644))

	r := host.Command(host.Compile(t, "gcc", host.Path("examples/plugin/host.c")), plugin, second, fmt.Sprint(rounds)).Succeed(t)
	require.Empty(t, r.Stderr)
	t.Log("\n" + r.Stdout)
	lines := strings.Split(strings.TrimSpace(r.Stdout), "\n")
	for h, line := range map[*holdings]string{&early: lines[0], &late: lines[len(lines)-1]} {
		_, err := fmt.Sscanf(line, "round %d: %d bytes of heap, %d mappings, %d threads", &h.round, &h.heap, &h.mappings, &h.threads)
		require.NoError(t, err, line)
	}
	require.Equal(t, rounds, late.round)
	return early, late
}

// The smallest block that malloc has is 32 bytes. Go's runtime may add a thread now and then.
const heapPerRound = 16

func TestAPluginIsUnloadedAThousandTimesWithNoGrowth(t *testing.T) {
	t.Parallel()
	early, late := reloadPlugin(t, 1000)
	assert.Less(t, late.heap-early.heap, heapPerRound*(late.round-early.round))
	assert.Less(t, late.mappings-early.mappings, 90)
	assert.Less(t, late.threads-early.threads, 20)
}

func TestThePluginsHostShowsAPlantedLeak(t *testing.T) {
	t.Parallel()
	early, late := reloadPlugin(t, 50, object(t, "planted.c"))
	assert.Greater(t, late.heap-early.heap, heapPerRound*(late.round-early.round))
}
