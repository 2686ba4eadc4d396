package tests

import (
	"testing"

	"github.com/threadshim/threadshim/tests/internal/host"
)

func TestLanes(t *testing.T) {
	t.Parallel()
	suite := host.Suite(t, host.Linked, "lanes.c")
	host.EveryCase(t, suite)
	suite.With("--all").Valgrind(t).Succeed(t)
	suite.With("a_stop_reaches_into_lanes").Succeed(t)
	suite.With("an_unjoined_stack_is_unmapped_with_no_further_call").Succeed(t)
	suite.With("a_guard_that_another_runtime_leaves_is_lifted").Succeed(t)
	for range 50 {
		suite.With("nothing_runs_in_a_lane_after_a_shutdown").Succeed(t)
	}
}
