package faults

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNothingGrowsOverManyThreads(t *testing.T) {
	t.Parallel()
	result := suite(t, "soak.c", "ways.c").With("soak", "10000").Succeed(t)
	requireOnlyPlannedFailures(t, result.Stderr)
	t.Log("\n" + result.Stdout)
}

func TestTheSoakSeesAPlantedLeak(t *testing.T) {
	t.Parallel()
	for _, what := range []string{"descriptors", "heap", "mappings", "resident_kib"} {
		result := suite(t, "soak.c", "ways.c").With("soak", "200", what).Run(t)
		assert.NotZero(t, result.Code)
		assert.Contains(t, result.Stderr, what+" grew")
	}
}
