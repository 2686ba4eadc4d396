package faults

import (
	"flag"
	"fmt"
	"testing"
)

var (
	stressOperations = flag.Int("stress.operations", 1500, "operations for each worker of the stress host")
	stressSeed       = flag.Int("stress.seed", 1, "seed of the stress host")
)

func TestEveryOperationMixesWithEveryOther(t *testing.T) {
	t.Parallel()
	for _, workers := range []int{2, 8} {
		stress := suite(t, "stress.c", "ways.c").With("stress", fmt.Sprint(workers), fmt.Sprint(*stressOperations), fmt.Sprint(*stressSeed))
		requireOnlyPlannedFailures(t, stress.Succeed(t).Stderr)
	}
}

func TestEveryOperationMixesWithFailingStarts(t *testing.T) {
	t.Parallel()
	stress := suite(t, "stress.c", "ways.c", "unreliable_spawn.c").With("stress", "8", fmt.Sprint(*stressOperations), fmt.Sprint(*stressSeed))
	requireOnlyPlannedFailures(t, stress.Succeed(t).Stderr)
}
