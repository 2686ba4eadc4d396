// Package groups tests groups, shutdown, the exit rules, stopping, helpers and the C++ header.
package groups

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/threadshim/threadshim/tests/internal/host"
)

func TestMain(m *testing.M) { host.Main(m) }

const testdata = "../groups/testdata/"

// object compiles a file of cases once, for all the hosts that link it.
func object(t *testing.T, name string, flags ...string) string {
	t.Helper()
	return host.Compile(t, host.CompilerFor(t, name), append(flags, "-O0", "-g1", "-D_GNU_SOURCE", "-fPIC",
		"-I", host.Path("tests/hosts/support"), "-c", host.Path("tests/groups/testdata", name))...)
}

// suite builds all the C cases into one host.
func suite(t *testing.T, mode host.Mode) host.Cmd {
	t.Helper()
	var objects []string
	for _, name := range []string{"calls.c", "finalizers.c", "groups.c", "shutdown.c", "stopping.c", "data.c", "exits.c", "races.c", "rules.c"} {
		objects = append(objects, object(t, name))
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
	suite(t, host.Dlopen).With("--all").Valgrind(t).Succeed(t)
}

func TestHelpersEndWhenIdleAndComeBack(t *testing.T) {
	t.Parallel()
	assert.Empty(t, suite(t, host.Linked).With("helpers_end_when_idle_and_come_back").Succeed(t).Stderr)
}

func TestHowTheProcessEnds(t *testing.T) {
	t.Parallel()
	const broken = `^threadshim: thread \d+ failed: broken\n$`
	inBothModes(t, func(t *testing.T, cases host.Cmd) {
		for script, want := range map[string]struct {
			code           int
			events, report string
		}{
			"main_exits":                 {0, "at-exit foreground hook atexit", "^$"},
			"main_exits 3":               {3, "at-exit foreground hook atexit", "^$"},
			"main_fails":                 {1, "hook atexit", "^threadshim: the main thread failed: broken\n$"},
			"main_fails attached":        {1, "hook atexit", broken},
			"an_unhandled_request_exits": {3, "hook atexit", "^$"},

			"an_unhandled_failure_exits_if_the_group_says_so":       {1, "hook atexit", broken},
			"a_request_in_another_group_does_not_cut_an_exit_short": {3, "hook atexit", "^$"},
			"a_failure_that_was_never_joined_is_reported_at_exit":   {0, "", broken},
		} {
			r := cases.With(strings.Fields(script)...).Run(t)
			assert.Equal(t, want.code, r.Code, script)
			assert.Equal(t, want.events, events(r), script)
			assert.Regexp(t, want.report, r.Stderr, script)
		}
	})
}

// events joins the lines that a host printed.
func events(r host.Result) string { return strings.Join(strings.Fields(r.Stdout), " ") }
