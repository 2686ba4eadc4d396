// Package faults tests that the library keeps its promises when calls fail, when resources run out,
// under random sequences of operations and over a long run.
package faults

import (
	"flag"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/threadshim/threadshim/tests/internal/host"
)

// TestMain makes the property tests repeatable. -rapid.seed and -rapid.checks try other cases.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.steps": "60", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	host.Main(m)
}

// suite builds a file of cases from testdata, with the other sources there that it needs.
func suite(t testing.TB, name string, others ...string) host.Cmd {
	t.Helper()
	flags := []string{"-I", host.Path("include/threadshim/win32")}
	for _, other := range others {
		flags = append(flags, host.Path("tests/faults/testdata", other))
	}
	return host.Suite(t, host.Linked, "../faults/testdata/"+name, flags...)
}

var plannedFailure = regexp.MustCompile(`^threadshim: .* failed: (as planned|a finalizer ended its thread|no helper could be started: .*)\n$`)

// requireOnlyPlannedFailures allows the reports of the failures that a host planned and left uncollected.
func requireOnlyPlannedFailures(t *testing.T, stderr string) {
	t.Helper()
	for line := range strings.Lines(stderr) {
		require.Regexp(t, plannedFailure, line)
	}
}
