package overflow

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadshim/threadshim/tests/internal/host"
)

// library builds plugin.c, and returns the path of a copy that the test may change.
func library(t *testing.T, flags ...string) string {
	t.Helper()
	built := host.Compile(t, "gcc", append(flags, "-shared", "-fPIC", host.Path(plugin))...)
	path := filepath.Join(t.TempDir(), "lib parser.so")
	host.Command("cp", built, path).Succeed(t)
	return path
}

// backtraces overflows in each library in turn, in one process.
func backtraces(t *testing.T, script string, libraries ...string) []string {
	t.Helper()
	return strings.Split(suite(t, "libraries.c").With(script).With(libraries...).Succeed(t).Stdout, "\f")
}

func TestFramesInALibraryLoadedLaterHaveFileLineAndInlining(t *testing.T) {
	t.Parallel()
	want := `inlined_step at \S+` + placeOf(t, plugin, "the inner call") + `\n` +
		` +hidden_recursion at \S+` + placeOf(t, plugin, "the inlined call") + `\n`
	for _, flags := range [][]string{{"-gdwarf-5", "-O2"}, {"-gdwarf-4", "-gz"}} {
		assert.Regexp(t, want, backtraces(t, "load_each", library(t, flags...))[0])
	}
}

func TestStrippedLibrariesDegradeToSymbolThenOffset(t *testing.T) {
	t.Parallel()
	full, symbols, bare := library(t), library(t), library(t)
	host.Command("strip", "--strip-debug", symbols).Succeed(t)
	host.Command("strip", bare).Succeed(t)

	// Each takes the place in memory of the one before.
	traces := backtraces(t, "load_each", full, symbols, bare)
	assert.Regexp(t, `hidden_recursion at \S+plugin.c:`, traces[0])
	assert.Regexp(t, `hidden_recursion at lib parser.so\+0x`, traces[1])
	assert.NotContains(t, traces[2], "hidden_recursion")
	assert.Regexp(t, `plugin_entry at lib parser.so\+0x`, traces[2])

	offset := regexp.MustCompile(`more frames of lib parser.so\+(0x\w+)`).FindStringSubmatch(traces[2])
	require.NotNil(t, offset, traces[2])
	assert.Contains(t, host.Command("addr2line", "-e", full, offset[1]).Succeed(t).Stdout, placeOf(t, plugin, "the inner call"))
}

func TestDamagedDebugInformationLeavesTheSymbols(t *testing.T) {
	t.Parallel()
	path, junk := library(t), filepath.Join(t.TempDir(), "junk")
	require.NoError(t, os.WriteFile(junk, []byte(strings.Repeat("\x21\x00\x00\x00\x05", 40)), 0o644))
	host.Command("objcopy", "--update-section", ".debug_abbrev="+junk, path).Succeed(t)
	assert.Contains(t, backtraces(t, "load_each", path)[0], "hidden_recursion at lib parser.so+0x")
}

func TestALibraryReplacedOnDiskIsNotMisread(t *testing.T) {
	t.Parallel()
	trace := backtraces(t, "replace", library(t), library(t, "-Dhidden_recursion=impostor"))[0]
	assert.Contains(t, trace, "more frames of lib parser.so+0x")
	assert.NotContains(t, trace, "impostor")
}

func TestAFixedAddressExecutableIsNamedAfterItsDeletion(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "program")
	host.Command("cp", suite(t, "libraries.c", "-no-pie").Args[0], program).Succeed(t)
	assert.Regexp(t, `call_plugin at \S+libraries.c:`, host.Command(program, "delete", library(t), program).Succeed(t).Stdout)
}
