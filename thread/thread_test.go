package thread_test

import (
	"context"
	"errors"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/thread"
	"github.com/threadshim/threadshim/thread/internal/native"
)

func TestCGetsTheStackThatWasAskedFor(t *testing.T) {
	noLeak(t)
	const size = 64 << 20
	worker := start(t, thread.Options{StackSize: size, MeasureStack: true}, func(context.Context) error {
		assert.InDelta(t, size, thread.StackRemaining(), 32<<10)
		native.UseStack(32 << 20)
		return io.EOF
	})
	assert.Same(t, io.EOF, worker.Wait())
	assert.Same(t, io.EOF, worker.Wait())
	info := worker.Info()
	assert.Equal(t, thread.StateEnded, info.State)
	assert.InEpsilon(t, 32<<20, info.StackPeak, 0.1)
}

func TestGoAndCSeeTheSameThread(t *testing.T) {
	noLeak(t)
	assert.Zero(t, thread.Self())
	require.ErrorIs(t, thread.SetLocale("C"), syscall.EINVAL)
	require.ErrorIs(t, thread.SetErrno(syscall.EIO), syscall.EINVAL)
	require.ErrorIs(t, thread.AtExit(func() {}), syscall.EINVAL)
	require.NoError(t, thread.Run(bg, thread.Options{Name: "seen", Locale: "C.UTF-8"}, func(context.Context) error {
		info, err := thread.Self().Info()
		assert.Equal(t, thread.Info{
			Handle: native.Self(), Name: "seen", Group: info.Group, Role: thread.RoleSecondary, State: thread.StateRunning,
			TID: syscall.Gettid(), Age: info.Age, StackSize: info.StackSize,
		}, info)

		native.FailToOpen()
		runtime.GC()
		assert.Equal(t, syscall.ENOENT, thread.Errno())
		err = errors.Join(err, thread.SetErrno(syscall.EIO))
		assert.Equal(t, syscall.EIO, native.Errno())

		assert.ErrorContains(t, thread.SetLocale("xx_YY"), "xx_YY")
		first, _ := thread.Locale()
		err = errors.Join(err, thread.SetLocale("C"))
		second, _ := thread.Locale()
		assert.Equal(t, []string{"C.UTF-8", "C"}, []string{first, second})

		var dump strings.Builder
		err = errors.Join(err, thread.Dump(&dump))
		assert.Regexp(t, `seen .* secondary .*TestGoAndCSeeTheSameThread.*thread_test.go:\d+`, dump.String())
		return err
	}))
}

func panicky(context.Context) error { panic(io.ErrClosedPipe) }

func TestAPanicComesBackWithItsStack(t *testing.T) {
	noLeak(t)
	err := thread.Run(bg, defaults, panicky)
	var p *thread.PanicError
	require.ErrorAs(t, err, &p)
	require.ErrorIs(t, err, io.ErrClosedPipe)
	assert.Contains(t, p.Stack, "panicky")

	var runtimeError runtime.Error
	require.ErrorAs(t, thread.Run(bg, defaults, func(context.Context) error {
		var missing *os.PathError
		return missing.Err
	}), &runtimeError)
}

func TestAPanicThatNobodyWaitsForIsReported(t *testing.T) {
	if passedInChild(t, `"forgotten" failed: panic: `+io.ErrClosedPipe.Error()) {
		return
	}
	<-start(t, thread.Options{Name: "forgotten"}, panicky).Done()
	require.Eventually(t, func() bool { runtime.GC(); return thread.GetStats().Handles == 0 }, hang, time.Millisecond)
	// Cleanups run in turn, so the report is out once a later one has run.
	later := make(chan struct{})
	runtime.AddCleanup(new([64]byte), func(c chan struct{}) { close(c) }, later)
	runtime.GC()
	<-later
}

func TestCEndingTheFunctionRunsItsDeferredCalls(t *testing.T) {
	noLeak(t)
	deferred := 0
	require.ErrorIs(t, thread.Run(bg, defaults, func(context.Context) error {
		defer func() { deferred++ }()
		native.Exit()
		return nil
	}), thread.ErrExited)
	err := thread.Run(bg, defaults, func(context.Context) error {
		defer func() { deferred++ }()
		native.Fail("out of cheese")
		return nil
	})
	require.ErrorIs(t, err, syscall.EOWNERDEAD)
	require.EqualError(t, err, "out of cheese")
	assert.Equal(t, 2, deferred)
}

func TestThreadExitUnderOtherGoFramesSaysWhyItStops(t *testing.T) {
	state, out := inChild(t)
	if state == nil {
		native.Exit()
	}
	assert.Equal(t, syscall.SIGABRT, state.Sys().(syscall.WaitStatus).Signal())
	assert.Contains(t, out, "would skip the deferred calls")
}

func TestCancellingIsAStopRequestAndRunStillWaits(t *testing.T) {
	noLeak(t)
	ctx, cancel := context.WithCancel(bg)
	finished := false
	err := thread.Run(ctx, defaults, func(context.Context) error {
		assert.False(t, native.StopRequested())
		cancel()
		defer func() { finished = true }()
		return native.SleepUntilStopped()
	})
	require.ErrorIs(t, err, syscall.ECANCELED)
	assert.True(t, finished)
	require.ErrorIs(t, thread.Run(ctx, defaults, panicky), context.Canceled)
}

func TestAStopRequestCancelsTheContext(t *testing.T) {
	noLeak(t)
	fromGo, fromC := start(t, defaults, untilStopped), start(t, defaults, untilStopped)
	require.NoError(t, fromGo.Signal(syscall.SIGURG))
	fromGo.RequestStop()
	native.RequestStop(fromC.Handle())
	require.ErrorIs(t, fromGo.Wait(), thread.ErrStopped)
	require.ErrorIs(t, fromC.Wait(), thread.ErrStopped)
	require.ErrorIs(t, fromGo.Signal(syscall.SIGURG), syscall.ESRCH)
}

func TestASuspendedThreadWaitsForResumeOrItsContext(t *testing.T) {
	noLeak(t)
	suspended := thread.Options{Suspended: true}
	resumed := start(t, suspended, nothing)
	assert.Equal(t, thread.StateSuspended, resumed.Info().State)
	resumed.Resume()
	require.NoError(t, resumed.Wait())

	ctx, cancel := context.WithCancel(bg)
	dropped, err := thread.Start(ctx, suspended, panicky)
	require.NoError(t, err)
	cancel()
	require.ErrorIs(t, dropped.Wait(), context.Canceled)
}

func TestWaitingForOneselfIsAnError(t *testing.T) {
	noLeak(t)
	self := make(chan *thread.Thread, 1)
	worker := start(t, defaults, func(context.Context) error { return (<-self).Wait() })
	self <- worker
	require.ErrorIs(t, worker.Wait(), syscall.EDEADLK)
}

func TestAtExitRunsOnTheThreadLatestFirst(t *testing.T) {
	noLeak(t)
	var order []int
	err := thread.Run(bg, defaults, func(context.Context) error {
		return errors.Join(
			thread.AtExit(func() { order = append(order, native.NextThreadLocal()) }),
			thread.AtExit(func() { panic("in a callback") }),
			thread.AtExit(func() { order = append(order, -native.NextThreadLocal()) }))
	})
	require.ErrorContains(t, err, "panic: in a callback")
	assert.Equal(t, []int{-1, 2}, order)
}

func TestAnAllocatorGetsItsBlockBack(t *testing.T) {
	noLeak(t)
	require.NoError(t, thread.Run(bg, thread.Options{Allocator: native.Allocator(), ScrubStack: true}, func(context.Context) error {
		assert.Equal(t, 1, native.BlocksHeld())
		return nil
	}))
	assert.Zero(t, native.BlocksHeld())
	thread.Trim()
	assert.Zero(t, thread.GetStats().StacksCached)
}

func TestBadOptionsAreNamed(t *testing.T) {
	noLeak(t)
	for words, opts := range map[string]thread.Options{
		"negative":      {StackSize: -1},
		"64 GiB":        {StackSize: 1 << 40},
		"255 bytes":     {Name: strings.Repeat("n", 256)},
		"NUL":           {Name: "a\x00b"},
		"xx_YY":         {Locale: "xx_YY"},
		"both":          {Background: true, Foreground: true},
		"suspended":     {Suspended: true},
		"free function": {Allocator: &thread.Allocator{}},
	} {
		_, poolErr := thread.NewPool(2, opts)
		for _, err := range []error{thread.Run(bg, opts, panicky), poolErr} {
			require.ErrorIs(t, err, syscall.EINVAL, words)
			require.ErrorContains(t, err, words)
		}
	}
	require.ErrorContains(t, thread.Run(bg, defaults, nil), "function is nil")
	require.ErrorIs(t, thread.Run(bg, thread.Options{Group: 1 << 50}, nothing), syscall.ESRCH)
}

func TestGoexitIsAnErrorAndHangsNothing(t *testing.T) {
	if passedInChild(t, "runtime.Goexit") {
		return
	}
	deferred := false
	goexit := func(context.Context) error {
		defer func() { deferred = true }()
		runtime.Goexit()
		return nil
	}
	require.ErrorIs(t, thread.Run(bg, defaults, goexit), thread.ErrGoexit)
	assert.True(t, deferred)
	require.Error(t, thread.Run(bg, defaults, func(ctx context.Context) error {
		defer panic("while it exits")
		return goexit(ctx)
	}))

	pool := newPool(t, 1, defaults)
	require.ErrorIs(t, pool.Do(bg, goexit), thread.ErrGoexit)
	require.ErrorIs(t, pool.Do(bg, func(ctx context.Context) error { return pool.Do(ctx, goexit) }), thread.ErrGoexit)
	require.NoError(t, pool.Do(bg, nothing))

	group := newGroup(t, thread.GroupOptions{MaxHelpers: 1})
	require.ErrorIs(t, submit(t, group, goexit).Wait(), thread.ErrGoexit)
	require.NoError(t, submit(t, group, nothing).Wait())
	require.NoError(t, group.Finalize(runtime.Goexit))
	require.NoError(t, group.AtExit(runtime.Goexit))
	require.NoError(t, group.Shutdown(bg))

	code, err := thread.RunMain(bg, defaults, func(ctx context.Context) int { _ = goexit(ctx); return 0 })
	require.NoError(t, err)
	assert.Equal(t, 1, code)
}

var duringInit = func() (errs []error) {
	errs = append(errs, thread.Run(bg, defaults, nothing))
	_, err := thread.NewPool(1, defaults)
	errs = append(errs, err)
	if os.Getenv("WAIT_IN_INIT") != "" {
		var other sync.WaitGroup
		other.Go(func() { errs = append(errs, thread.Run(bg, defaults, nothing)) })
		other.Wait()
	}
	return errs
}()

func TestCallsDuringInitialisationAreRefused(t *testing.T) {
	if state, out := inChild(t, "WAIT_IN_INIT=1"); state != nil {
		require.True(t, state.Success(), out)
		return
	}
	assert.Equal(t, []error{thread.ErrInitializing, thread.ErrInitializing, thread.ErrInitializing}, duringInit)
	require.NoError(t, thread.Run(bg, defaults, nothing))
}

func TestManyThreadsAreWaitedForWithoutGosThreads(t *testing.T) {
	if passedInChild(t) {
		return
	}
	count := 15000
	if testing.Short() {
		count = 300
	}
	// Linux 6.17 gives a process few futex buckets, which makes waking so many threads slow.
	_ = unix.Prctl(unix.PR_FUTEX_HASH, unix.PR_FUTEX_HASH_SET_SLOTS, 1<<14, 0, 0)
	debug.SetMaxThreads(100 + runtime.NumCPU())
	gate := make(chan struct{})
	var running, waiters sync.WaitGroup
	running.Add(count)
	for range count {
		worker := start(t, thread.Options{StackSize: 64 << 10}, func(context.Context) error {
			running.Done()
			<-gate
			return nil
		})
		waiters.Go(func() { assert.NoError(t, worker.Wait()) })
	}
	running.Wait()
	assert.EqualValues(t, count, thread.GetStats().Threads.Live)
	close(gate)
	waiters.Wait()
	assert.Zero(t, thread.GetStats().Stacks.Live)
}
