package faults

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/threadshim/threadshim/tests/internal/host"
)

// mustReach names calls whose failure each use has to meet, so that the faults cannot miss unseen.
var mustReach = map[string][]string{
	"create":                   {"mmap", "madvise", "munmap", "malloc", "clone"},
	"create_on_own_stack":      {"allocate", "mprotect", "newlocale", "malloc", "clone"},
	"create_with_every_option": {"mmap", "madvise", "mprotect", "munmap", "newlocale", "malloc", "clone"},
	"create_again":             {"malloc", "clone"},
	"create_as_on_windows":     {"mmap", "madvise", "malloc", "clone"},
	"attach_again":             {"malloc"},
	"end":                      {},
	"attach":                   {"newlocale", "malloc"},
	"attach_main":              {"newlocale", "malloc"},
	"use_state":                {"newlocale", "malloc"},
	"open_descriptors":         {"eventfd", "dup"},
	"run_primary":              helperCalls,
	"call":                     helperCalls,
	"nest_calls":               helperCalls,
	"lose_helper":              helperCalls,
	"finalize":                 helperCalls,
	"lose_finalizer":           helperCalls,
}

var helperCalls = []string{"mmap", "madvise", "newlocale", "malloc", "clone"}

func TestEachAcquiringCallCanFail(t *testing.T) {
	t.Parallel()
	injected := suite(t, "injected.c", "inject.c", "ways.c")
	for use, calls := range mustReach {
		t.Run(use, func(t *testing.T) {
			t.Parallel()
			later := injected.With("later", use).Succeed(t)
			assert.Subset(t, strings.Fields(later.Stdout), calls)
			requireOnlyPlannedFailures(t, later.Stderr)
		})
	}
}

func TestEachAcquiringCallCanFailInTheFirstUse(t *testing.T) {
	t.Parallel()
	injected := suite(t, "injected.c", "inject.c", "ways.c")
	for _, use := range []string{"create", "end", "attach", "attach_main", "call"} {
		t.Run(use, func(t *testing.T) {
			t.Parallel()
			for _, lasting := range []bool{false, true} {
				for nth, failed := 1, true; failed; nth++ {
					failed = injected.With("first", use, fmt.Sprint(nth), fmt.Sprint(lasting)).Succeed(t).Stdout != ""
				}
			}
		})
	}
}

func TestNobodyWaitsForAHelperThatCouldNotStart(t *testing.T) {
	t.Parallel()
	host.EveryCase(t, suite(t, "held_spawn.c"))
}
