package thread_test

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadshim/threadshim/thread"
	"github.com/threadshim/threadshim/thread/internal/native"
)

func newPool(t *testing.T, threads int, opts thread.Options) *thread.Pool {
	t.Helper()
	pool, err := thread.NewPool(threads, opts)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, pool.Close(bg)) })
	return pool
}

type submitter interface {
	Submit(context.Context, func(context.Context) error) (*thread.Call, error)
}

func submit(t *testing.T, to submitter, fn func(context.Context) error) *thread.Call {
	t.Helper()
	call, err := to.Submit(bg, fn)
	require.NoError(t, err)
	return call
}

// occupy submits fn and waits until it has begun.
func occupy(t *testing.T, to submitter, fn func(context.Context) error) *thread.Call {
	t.Helper()
	begun := make(chan struct{})
	call := submit(t, to, func(ctx context.Context) error { close(begun); return fn(ctx) })
	<-begun
	return call
}

func TestAPoolOfOneKeepsItsThreadThroughFailures(t *testing.T) {
	noLeak(t)
	pool := newPool(t, 1, defaults)
	type key struct{}
	for round := 1; round <= 3; round++ {
		require.NoError(t, pool.Do(context.WithValue(bg, key{}, round), func(ctx context.Context) error {
			assert.Equal(t, ctx.Value(key{}), native.NextThreadLocal())
			return nil
		}))
		require.ErrorAs(t, pool.Do(bg, panicky), new(*thread.PanicError))
		require.ErrorIs(t, pool.Do(bg, func(context.Context) error { native.Exit(); return nil }), thread.ErrExited)
		require.EqualError(t, pool.Do(bg, func(context.Context) error { native.Fail("no"); return nil }), "no")
	}
}

func TestAStopConcernsOnlyTheCancelledCall(t *testing.T) {
	noLeak(t)
	pool := newPool(t, 1, defaults)
	for range 500 {
		ctx, cancel := context.WithCancel(bg)
		require.ErrorIs(t, pool.Do(ctx, func(context.Context) error { cancel(); return native.SleepUntilStopped() }), syscall.ECANCELED)
		ctx, cancel = context.WithCancel(bg)
		require.NoError(t, pool.Do(ctx, func(context.Context) error { cancel(); return nil }))
		require.NoError(t, pool.Do(bg, func(ctx context.Context) error {
			assert.False(t, native.StopRequested())
			return ctx.Err()
		}))
	}
}

func TestTheQueueIsBoundedAndACancelledCallNeverRuns(t *testing.T) {
	noLeak(t)
	pool, gate := newPool(t, 1, defaults), make(chan struct{})
	defer close(gate)
	occupy(t, pool, until(gate))
	ctx, cancel := context.WithCancel(bg)
	var calls []*thread.Call
	for range 64 {
		call, err := pool.Submit(ctx, panicky)
		require.NoError(t, err)
		calls = append(calls, call)
	}
	brief, stop := context.WithTimeout(bg, 5*time.Millisecond)
	defer stop()
	_, err := pool.Submit(brief, panicky)
	require.ErrorIs(t, err, context.DeadlineExceeded)

	cancel()
	for _, call := range calls {
		<-call.Done()
		require.ErrorIs(t, call.Wait(), context.Canceled)
	}
}

func TestAPoolsOwnThreadCannotDeadlockIt(t *testing.T) {
	noLeak(t)
	pool, self := newPool(t, 1, defaults), make(chan *thread.Call, 1)
	call := submit(t, pool, func(ctx context.Context) error {
		inner, err := pool.Submit(ctx, nothing)
		assert.NoError(t, errors.Join(err, inner.Wait(), pool.Do(ctx, nothing))) //nolint:testifylint // require would call Goexit here
		for err == nil {
			_, err = pool.Submit(ctx, nothing)
		}
		return errors.Join(err, (<-self).Wait())
	})
	self <- call
	require.ErrorIs(t, call.Wait(), syscall.EAGAIN)
	require.ErrorIs(t, call.Wait(), syscall.EDEADLK)
	require.ErrorIs(t, pool.Do(bg, pool.Close), syscall.EDEADLK)
}

func TestCloseDrainsAndLeavesNoThreadOrGoroutine(t *testing.T) {
	noLeak(t)
	require.NoError(t, thread.Run(bg, defaults, nothing)) // starts the reaper
	before := runtime.NumGoroutine()
	for range 30 {
		pool := newPool(t, 3, defaults)
		var accepted, ran atomic.Int32
		var senders sync.WaitGroup
		for range 4 {
			senders.Go(func() {
				for {
					if _, err := pool.Submit(bg, func(context.Context) error { ran.Add(1); return nil }); err != nil {
						assert.ErrorIs(t, err, thread.ErrClosed)
						return
					}
					accepted.Add(1)
				}
			})
		}
		require.NoError(t, pool.Do(bg, nothing))
		require.NoError(t, pool.Close(bg))
		assert.Zero(t, thread.GetStats().Threads.Live)
		senders.Wait()
		assert.Equal(t, accepted.Load(), ran.Load())
	}
	// Eventually has a goroutine of its own, and the reaper counts as one while it is in Go.
	require.Eventually(t, func() bool { return runtime.NumGoroutine() <= before+1 }, hang, time.Millisecond)
}

func TestAnImpatientCloseStopsTheCalls(t *testing.T) {
	noLeak(t)
	pool, gate := newPool(t, 1, defaults), make(chan struct{})
	running := occupy(t, pool, func(ctx context.Context) error {
		<-gate
		return errors.Join(native.SleepUntilStopped(), untilStopped(ctx))
	})
	queued := submit(t, pool, panicky)
	require.ErrorIs(t, pool.Close(cancelled()), context.Canceled)
	require.ErrorIs(t, queued.Wait(), thread.ErrClosed)
	close(gate)
	require.ErrorIs(t, running.Wait(), thread.ErrStopped)
}

func TestAPoolEndsWithItsGroup(t *testing.T) {
	noLeak(t)
	group := newGroup(t, thread.GroupOptions{MaxThreads: 2, Grace: hang})
	_, err := thread.NewPool(3, thread.Options{Group: group})
	require.ErrorIs(t, err, syscall.EAGAIN)
	_, err = thread.NewPool(0, defaults)
	require.ErrorContains(t, err, "not 0")

	pool := newPool(t, 2, thread.Options{Group: group})
	running := occupy(t, pool, untilStopped)
	require.NoError(t, group.Shutdown(bg))
	require.ErrorIs(t, running.Wait(), thread.ErrStopped)
	require.ErrorIs(t, pool.Do(bg, panicky), thread.ErrClosed)
}
