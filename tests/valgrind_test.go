package tests

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/threadshim/threadshim/tests/internal/host"
)

func TestCoreIsCleanUnderValgrind(t *testing.T) {
	t.Parallel()
	for _, name := range coreSuites {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			host.BothModes(t, name, func(t *testing.T, suite host.Cmd) { suite.With("--all").Valgrind(t).Succeed(t) })
		})
	}
}

func TestValgrindFindsPlantedFaults(t *testing.T) {
	t.Parallel()
	host.BothModes(t, "planted.c", func(t *testing.T, suite host.Cmd) {
		for script, culprit := range map[string]string{"heap": "leak_block", "overrun": "write_past_end"} {
			r := suite.With(script).Valgrind(t).Run(t)
			assert.Equal(t, host.ValgrindFailed, r.Code)
			assert.Contains(t, r.Stderr, culprit)
		}
	})
}

func TestTheHostsOwnCheckFindsPlantedLeaks(t *testing.T) {
	t.Parallel()
	for _, script := range []string{"heap", "mapping", "descriptor"} {
		r := host.Suite(t, host.Linked, "planted.c").With(script).Run(t)
		assert.NotZero(t, r.Code, script)
		assert.Contains(t, r.Stderr, "leak: heap", script)
	}
}
