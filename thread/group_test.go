package thread_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadshim/threadshim/thread"
	"github.com/threadshim/threadshim/thread/internal/native"
)

func newGroup(t *testing.T, opts thread.GroupOptions) thread.Group {
	t.Helper()
	group, err := thread.NewGroup(opts)
	require.NoError(t, err)
	t.Cleanup(func() {
		require.Eventually(t, func() bool { return group.Shutdown(bg) == nil }, hang, time.Millisecond)
		require.NoError(t, group.Release())
	})
	return group
}

func TestShutdownGoesThroughItsStagesInOrder(t *testing.T) {
	noLeak(t)
	events := make(chan string, 10)
	group := newGroup(t, thread.GroupOptions{Grace: hang})
	background := start(t, thread.Options{Group: group, Background: true}, func(ctx context.Context) error {
		<-ctx.Done()
		events <- "background stopped"
		return thread.Group(0).Finalize(func() { events <- "finalizer" })
	})
	dropped := start(t, thread.Options{Group: group, Suspended: true}, panicky)
	start(t, thread.Options{Group: group}, func(context.Context) error {
		_, err := thread.Start(bg, defaults, func(context.Context) error { events <- "child"; return nil })
		return err
	})
	require.NoError(t, group.AtExit(func() { events <- "first hook"; close(events) }))
	require.NoError(t, group.AtExit(func() { events <- "second hook" }))

	require.NoError(t, group.Shutdown(bg))
	var order []string
	for event := range events {
		order = append(order, event)
	}
	assert.Equal(t, []string{"child", "background stopped", "finalizer", "second hook", "first hook"}, order)
	require.NoError(t, background.Wait())
	require.ErrorIs(t, dropped.Wait(), syscall.ECANCELED)
	require.ErrorIs(t, thread.Run(bg, thread.Options{Group: group}, panicky), syscall.ESHUTDOWN)
	require.Eventually(t, func() bool { return thread.GetStats().Handles == 1 }, hang, time.Millisecond)
}

func TestShutdownNamesWhoIsLeft(t *testing.T) {
	noLeak(t)
	group, gate := newGroup(t, thread.GroupOptions{Grace: time.Millisecond}), make(chan struct{})
	stubborn := start(t, thread.Options{Group: group, Name: "stubborn"}, until(gate))
	require.Zero(t, native.StartSleeper(group))

	err := group.Shutdown(cancelled())
	require.ErrorIs(t, err, context.Canceled)
	require.ErrorIs(t, err, syscall.ETIMEDOUT)
	assert.Regexp(t, `stubborn.*c-sleeper`, err.Error())

	require.NoError(t, group.RequestStop())
	stubborn.SetBackground(true)
	err = group.Shutdown(bg)
	require.ErrorIs(t, err, syscall.EBUSY)
	require.ErrorContains(t, err, "stubborn")
	close(gate)
	require.NoError(t, stubborn.Wait())
}

func TestHooksAndDefaultsReachEveryKindOfThread(t *testing.T) {
	noLeak(t)
	var starts, ends atomic.Int32
	group := newGroup(t, thread.GroupOptions{
		Defaults: thread.Options{Locale: "C.UTF-8"}, Grace: hang,
		OnStart: func() { starts.Add(1); assert.NotZero(t, thread.Self()) },
		OnEnd:   func() { ends.Add(1); assert.NotZero(t, thread.Self()) },
	})
	is := func(role thread.Role) func(context.Context) error {
		return func(context.Context) error {
			info, err := thread.Self().Info()
			locale, _ := thread.Locale()
			assert.Equal(t, []any{role, group, "C.UTF-8"}, []any{info.Role, info.Group, locale})
			return err
		}
	}
	require.NoError(t, thread.Run(bg, thread.Options{Group: group}, is(thread.RoleSecondary)))
	require.NoError(t, submit(t, group, is(thread.RoleHelper)).Wait())
	require.NoError(t, thread.Run(bg, defaults, func(ctx context.Context) error {
		return thread.Attach(ctx, thread.Options{Group: group}, is(thread.RoleSecondary))
	}))
	require.NoError(t, group.Shutdown(bg))
	assert.Equal(t, []int32{3, 3}, []int32{starts.Load(), ends.Load()})
}

func TestAttachMakesAGoroutineAMemberForAWhile(t *testing.T) {
	noLeak(t)
	group := newGroup(t, thread.GroupOptions{})
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	assert.PanicsWithValue(t, "through", func() {
		_ = thread.Attach(bg, thread.Options{Group: group}, func(ctx context.Context) error {
			assert.NotZero(t, native.Self())
			assert.ErrorIs(t, errors.Join(thread.Group(0).RequestStop(), untilStopped(ctx)), thread.ErrStopped)
			panic("through")
		})
	})
	assert.Zero(t, thread.Self())
	require.ErrorContains(t, thread.Attach(bg, thread.Options{StackSize: 1}, panicky), "keeps its stack")
}

func TestCallsMayWaitForCallsAndStartFresh(t *testing.T) {
	noLeak(t)
	group := newGroup(t, thread.GroupOptions{MaxHelpers: 1})
	var leaves atomic.Int32
	var tree func(int) func(context.Context) error
	tree = func(depth int) func(context.Context) error {
		return func(ctx context.Context) error {
			assert.Equal(t, 41, native.Rand())
			if depth == 0 {
				leaves.Add(1)
				return nil
			}
			left, _ := group.Submit(ctx, tree(depth-1))
			right, _ := group.Submit(ctx, tree(depth-1))
			return errors.Join(left.Wait(), right.Wait())
		}
	}
	require.NoError(t, submit(t, group, tree(6)).Wait())
	assert.EqualValues(t, 64, leaves.Load())
	require.ErrorAs(t, submit(t, group, panicky).Wait(), new(*thread.PanicError))
}

func TestLaterFinalizersAndHooksRunAfterAPanic(t *testing.T) {
	if passedInChild(t, "panic: in a finalizer", "an exit hook failed: panic: in a hook") {
		return
	}
	group, ran := newGroup(t, thread.GroupOptions{}), 0
	require.NoError(t, group.Finalize(func() { panic("in a finalizer") }))
	require.NoError(t, group.Finalize(func() { ran++ }))
	require.NoError(t, group.WaitForFinalizers(bg))
	assert.Equal(t, 1, ran)
	require.NoError(t, group.AtExit(func() { ran++ }))
	require.NoError(t, group.AtExit(func() { panic("in a hook") }))
	require.NoError(t, group.Shutdown(bg))
	assert.Equal(t, 2, ran)
}

func TestRunMainFollowsTheExitRules(t *testing.T) {
	if passedInChild(t, "panic: in main") {
		return
	}
	stuck := func() { start(t, defaults, until(nil)) }
	var waitedFor atomic.Bool
	for want, main := range map[int]func(context.Context) int{
		-7: func(context.Context) int {
			start(t, defaults, func(context.Context) error { runtime.Gosched(); waitedFor.Store(true); return nil })
			return -7
		},
		3: func(context.Context) int {
			stuck()
			assert.NoError(t, errors.Join(thread.Group(0).RequestExit(3), thread.Group(0).RequestExit(4)))
			return 5
		},
		1: func(context.Context) int { stuck(); panic("in main") },
		9: func(ctx context.Context) int {
			assert.Error(t, thread.Run(ctx, defaults, panicky))
			return 9
		},
	} {
		hookRan := false
		code, err := thread.RunMain(bg, defaults, func(ctx context.Context) int {
			assert.NoError(t, thread.Group(0).AtExit(func() { hookRan = true })) //nolint:testifylint // require would call Goexit here
			return main(ctx)
		})
		require.NoError(t, err)
		assert.Equal(t, want, code)
		assert.True(t, hookRan)
	}
	assert.True(t, waitedFor.Load())
}

func TestTheEmbedderTakesFailuresAsExitRequests(t *testing.T) {
	if passedInChild(t, "failed: panic") {
		return
	}
	code := make(chan int, 1)
	group := newGroup(t, thread.GroupOptions{ExitOnFailure: true, OnExitRequest: func(n int) { code <- n }})
	require.Error(t, thread.Run(bg, thread.Options{Group: group}, panicky))
	assert.Equal(t, 1, <-code)
}

func TestAnExitRequestThatNobodyTakesEndsTheProcess(t *testing.T) {
	state, out := inChild(t)
	if state == nil {
		require.NoError(t, thread.Group(0).AtExit(func() { fmt.Println("hook ran") }))
		t.Fatal(thread.Group(0).RequestExit(42))
	}
	assert.Equal(t, 42, state.ExitCode())
	assert.Equal(t, "hook ran\n", out)
}
