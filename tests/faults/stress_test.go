package faults

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	stressOperations = flag.Int("stress.operations", 1500, "operations for each worker of the stress host")
	stressSeed       = flag.Int("stress.seed", 1, "seed of the stress host")
)

// requireOnlyPlannedFailures allows the reports of the failures that a host planned and left uncollected.
func requireOnlyPlannedFailures(t *testing.T, stderr string) {
	t.Helper()
	for line := range strings.Lines(stderr) {
		require.True(t, strings.HasSuffix(line, " failed: as planned\n"), line)
	}
}

func TestEveryOperationMixesWithEveryOther(t *testing.T) {
	t.Parallel()
	for _, workers := range []int{2, 8} {
		stress := suite(t, "stress.c", "ways.c").With("stress", fmt.Sprint(workers), fmt.Sprint(*stressOperations), fmt.Sprint(*stressSeed))
		requireOnlyPlannedFailures(t, stress.Succeed(t).Stderr)
	}
}
