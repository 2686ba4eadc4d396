package faults

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/threadshim/threadshim/tests/internal/host"
)

var (
	memoryShortages = []string{"address_space", "mappings", "locked_memory"}
	threadShortages = append([]string{"threads"}, memoryShortages...)
	allShortages    = append([]string{"descriptors"}, threadShortages...)
)

func exhausted(t *testing.T) host.Cmd {
	t.Helper()
	return suite(t, "exhausted.c", "shortage.c", "ways.c")
}

// inEach runs a script once in each shortage, and requires it to pass in silence.
func inEach(t *testing.T, shortages []string, cmd host.Cmd, script string, args ...string) {
	t.Helper()
	for _, shortage := range shortages {
		t.Run(shortage, func(t *testing.T) {
			t.Parallel()
			if shortage == "mappings" && maxMappings(t) > 1<<20 {
				t.Skip("vm.max_map_count is too high to reach")
			}
			require.Empty(t, cmd.With(script, shortage).With(args...).Succeed(t).Stderr)
		})
	}
}

func maxMappings(t *testing.T) int {
	t.Helper()
	text, err := os.ReadFile("/proc/sys/vm/max_map_count")
	require.NoError(t, err)
	most, err := strconv.Atoi(strings.TrimSpace(string(text)))
	require.NoError(t, err)
	return most
}

func TestAShortageFromTheFirstCallOnIsAnError(t *testing.T) {
	t.Parallel()
	inEach(t, allShortages, exhausted(t), "from_the_first_call_on")
}

func TestTheLibrarysOwnThreadFitsWhereADefaultStackDoesNot(t *testing.T) {
	t.Parallel()
	inEach(t, []string{"address_space", "locked_memory"}, exhausted(t), "small_threads_need_little_room")
}

func TestRunningOutLeaksNothingAndLeavesEveryThreadAGuard(t *testing.T) {
	t.Parallel()
	inEach(t, threadShortages, exhausted(t), "while_threads_run")
}

func TestThreadsCanEndInAShortage(t *testing.T) {
	t.Parallel()
	inEach(t, allShortages, exhausted(t), "threads_can_end")
}

func TestCachedStacksGiveWayInAShortage(t *testing.T) {
	t.Parallel()
	inEach(t, memoryShortages, exhausted(t), "the_cache_gives_way")
}

func TestADescriptorThatCannotBeOpenedLeavesNoOtherBehind(t *testing.T) {
	t.Parallel()
	inEach(t, []string{"descriptors"}, exhausted(t), "opening_descriptors")
}

func TestGuardsHoldAndNothingLeaksUnderMlockall(t *testing.T) {
	t.Parallel()
	if exhausted(t).With("under_mlockall").Succeed(t).Stdout == "not allowed\n" {
		t.Skip("locking all memory needs CAP_IPC_LOCK or `ulimit -l unlimited`")
	}
}

func TestGosRuntimeOutlastsAShortage(t *testing.T) {
	t.Parallel()
	const groups = "30000" // about half of the heap that is reserved ahead
	inEach(t, allShortages, exhausted(t), "go_keeps_working", groups)
	t.Run("with many processors", func(t *testing.T) {
		t.Parallel()
		inEach(t, []string{"threads", "address_space"}, exhausted(t).Env("GOMAXPROCS=64", "GLIBC_TUNABLES="), "go_keeps_working", groups)
	})
}

func TestALocaleThatCannotBeLoadedNowIsNotLost(t *testing.T) {
	t.Parallel()
	inEach(t, []string{"descriptors", "address_space", "mappings"}, exhausted(t), "a_locale_is_not_lost")
}
