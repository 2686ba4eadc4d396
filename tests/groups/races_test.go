package groups

import (
	"flag"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadshim/threadshim/tests/internal/host"
)

var longer = flag.Int("longer", 1, "run the races this many times as long")

func TestRaces(t *testing.T) {
	t.Parallel()
	for script, rounds := range map[string]int{
		"a_create_is_waited_for_with_its_destructors_or_refused": 2000,
		"an_attach_is_waited_for_or_refused":                     5000,
		"a_job_runs_before_the_shutdown_returns_or_never":        2000,
		"two_members_shut_their_group_down":                      5000,
		"a_member_and_an_outsider_shut_a_group_down":             2000,
		"of_two_exit_requests_one_wins_everywhere":               2000,
		"a_signal_finds_a_new_thread_set_up":                     500,
		"a_signal_never_reaches_a_threads_successor":             200,
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			assert.Empty(t, suite(t, host.Linked).With(script, fmt.Sprint(rounds**longer)).Succeed(t).Stderr)
		})
	}
}

// eachRun is for a race that a process can run only once.
func eachRun(t *testing.T, script string, judge func(host.Result)) {
	t.Helper()
	for run := range 30 * *longer {
		judge(suite(t, host.Linked).With(script, fmt.Sprint(run)).Run(t))
	}
}

func TestCreatesAndAttachesRaceTheDefaultGroupsShutdown(t *testing.T) {
	t.Parallel()
	eachRun(t, "creates_and_attaches_race_the_default_groups_shutdown", func(r host.Result) {
		require.Equal(t, host.Result{}, r)
	})
}

func TestTheHostCallsExitWhileThreadsRun(t *testing.T) {
	t.Parallel()
	eachRun(t, "the_host_calls_exit_while_threads_run", func(r host.Result) {
		require.Equal(t, 7, r.Code, r.Stderr)
		require.Regexp(t, `^threadshim: thread \d+ failed: left for the exit to report\n$`, r.Stderr)
	})
}

func TestOfThreeExitsAtOnceOneRunsToItsEnd(t *testing.T) {
	t.Parallel()
	eachRun(t, "two_groups_and_the_main_thread_exit_at_once", func(r host.Result) {
		require.Contains(t, []int{0, 10, 11}, r.Code, r.Stderr)
		require.Equal(t, fmt.Sprintln(r.Code), r.Stdout)
	})
}
