package overflow

import (
	"cmp"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/threadshim/threadshim/tests/internal/host"
)

const (
	threadStorm = "threads_overflow_inside_malloc_stdio_and_qsort"
	helperStorm = "helpers_fail_the_call_and_go_on"
)

func TestCatching(t *testing.T) {
	t.Parallel()
	host.EveryCase(t, suite(t, "catch.c"))
}

func TestCatchingInAnOptimisedPlugin(t *testing.T) {
	t.Parallel()
	host.Suite(t, host.Dlopen, "../overflow/testdata/catch.c", "-O2", "-D_FORTIFY_SOURCE=2", "-fstack-clash-protection").
		With("--all").Succeed(t)
}

// 1,024 overflows meet each workload at every offset in a page. Package goapi runs 10,000.
func TestOverflowsAtEveryDepth(t *testing.T) {
	t.Parallel()
	suite(t, "catch.c").Env("OVERFLOWS=" + cmp.Or(os.Getenv("OVERFLOWS"), "1024")).With(threadStorm).Succeed(t)
}

func TestOverflowsUnderJemalloc(t *testing.T) {
	t.Parallel()
	jemalloc := host.NeedFile(t, "libjemalloc.so", "libjemalloc-dev")
	suite(t, "catch.c").Env("OVERFLOWS=1024", "LD_PRELOAD="+jemalloc, "MALLOC_CONF=tcache:false,narenas:1").
		With(helperStorm).Succeed(t)
}

func TestCaughtOverflowsThatNobodyCollectsAreReported(t *testing.T) {
	t.Parallel()
	stderr := suite(t, "catch.c").With("finalizers_and_a_primary").Succeed(t).Stderr
	assert.Equal(t, 3, strings.Count(stderr, "failed: stack overflow: "), stderr)
}

func TestTheHostsHandlersGetOtherFaults(t *testing.T) {
	t.Parallel()
	assert.Empty(t, suite(t, "catch.c").With("the_hosts_handlers_get_other_faults_whenever_they_were_installed").Succeed(t).Stderr)
}
