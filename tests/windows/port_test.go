package windows

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/threadshim/threadshim/tests/internal/host"
)

const port = "../windows/testdata/port.c"

func TestPortedCodeOnLinux(t *testing.T) {
	t.Parallel()
	host.BothModes(t, port, func(t *testing.T, suite host.Cmd) {
		host.EveryCase(t, suite)
		suite.With("overlapping_waits_for_all_lose_and_double_nothing").Succeed(t)
		suite.With("waiters_are_served_in_order_and_at_the_moment_of_the_signal").Succeed(t)
		suite.With("locks_and_slots_never_enter_go").Succeed(t)
	}, win32)
}

func TestPortedCodeIsCleanUnderValgrind(t *testing.T) {
	t.Parallel()
	host.Suite(t, host.Linked, port, win32).With("--all").Valgrind(t).Succeed(t)
}

func TestTheStartFunctionsModuleStaysLoaded(t *testing.T) {
	t.Parallel()
	module := program(t, "tests/windows/testdata/module.c", "-shared", "-fPIC", "-fvisibility=hidden")
	host.Suite(t, host.Linked, port, win32).With("the_start_functions_module_stays_loaded", module.Args[0]).Succeed(t)
}

func TestAFailedThreadEndsTheProcess(t *testing.T) {
	t.Parallel()
	r := host.Suite(t, host.Linked, port, win32).With("a_thread_fails").Run(t)
	assert.Equal(t, 1, r.Code)
	assert.Contains(t, r.Stderr, "the decoder broke")
}

func TestAnOverflowReportGivesTheDescription(t *testing.T) {
	t.Parallel()
	r := host.Suite(t, host.Linked, port, win32).With("a_described_thread_overflows").Run(t)
	assert.Regexp(t, `stack overflow in thread \d+ "parser"`, r.Stderr)
}

func TestExitProcessNeverTurnsAFailureIntoSuccess(t *testing.T) {
	t.Parallel()
	for code, want := range map[string]int{"0": 0, "0xc0000005": 5, "0x80070000": 255} {
		assert.Equal(t, want, host.Suite(t, host.Linked, port, win32).With("exit_process", code).Run(t).Code)
	}
}

func leakTest(t *testing.T) host.Cmd {
	return host.Suite(t, host.Linked, "../windows/testdata/leak.c", win32)
}

func TestAHundredThousandThreadsLeakNothing(t *testing.T) {
	t.Parallel()
	for _, way := range []string{"beginthread", "createthread", "createthread_and_endthread"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			t.Log("\n" + leakTest(t).With(way, "100000").Succeed(t).Stdout)
			leakTest(t).With(way, "30").Valgrind(t).Succeed(t)
		})
	}
}

func TestTheLeakTestFindsAByteAThread(t *testing.T) {
	t.Parallel()
	r := leakTest(t).With("createthread", "500", "planted").Run(t)
	assert.NotZero(t, r.Code)
	assert.Contains(t, r.Stderr, "leak: the heap")
	r = leakTest(t).With("createthread", "2", "planted").Valgrind(t).Run(t)
	assert.Equal(t, host.ValgrindFailed, r.Code)
	assert.Contains(t, r.Stderr, "uses_the_runtime")
}
