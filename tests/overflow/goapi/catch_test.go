// Package goapi tests stack overflows under the Go API.
package goapi

import (
	"context"
	"errors"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadshim/threadshim/tests/overflow/goapi/native"
	"github.com/threadshim/threadshim/thread"
)

var catching = thread.Options{Name: "parser", StackSize: 32 << 10, CatchOverflow: true}

func just(fn func()) func(context.Context) error {
	return func(context.Context) error { fn(); return nil }
}

func overflow() { native.Overflow(0) }

func newPool(t *testing.T, threads int) *thread.Pool {
	t.Helper()
	pool, err := thread.NewPool(threads, catching)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, pool.Close(context.Background())) })
	return pool
}

func TestRunReturnsTheOverflowAfterTheDeferredCalls(t *testing.T) {
	caught, deferred := thread.GetStats().OverflowsCaught, false
	err := thread.Run(t.Context(), catching, just(func() {
		defer func() { deferred = thread.StackRemaining() > 16<<10 }()
		overflow()
	}))
	require.ErrorIs(t, err, thread.ErrStackOverflow)
	assert.True(t, deferred)
	// `go test` strips the names of C functions; the example's test has them.
	assert.Regexp(t, `(?s)^C stack overflow: its stack of \d+ KiB.*more frames of .*called from Go:.*goapi.overflow at `, err.Error())
	assert.Equal(t, caught+1, thread.GetStats().OverflowsCaught)
}

func TestAPoolsThreadGoesOnWithItsWholeStack(t *testing.T) {
	pool := newPool(t, 1)
	state := func() (self thread.Handle, room int) {
		require.NoError(t, pool.Do(t.Context(), just(func() { self, room = thread.Self(), thread.StackRemaining() })))
		return self, room
	}
	self, room := state()
	for range 50 {
		require.ErrorIs(t, pool.Do(t.Context(), just(overflow)), thread.ErrStackOverflow)
	}
	selfAfter, roomAfter := state()
	assert.Equal(t, self, selfAfter)
	assert.Equal(t, room, roomAfter)
}

func TestAFunctionMayRecoverOverflowsItself(t *testing.T) {
	recovered := 0
	require.NoError(t, thread.Run(t.Context(), catching, just(func() {
		for range 50 {
			func() {
				defer func() {
					if err, ok := recover().(error); ok && errors.Is(err, thread.ErrStackOverflow) {
						recovered++
					}
				}()
				overflow()
			}()
		}
	})))
	assert.Equal(t, 50, recovered)
}

func TestADeferredCallMayOverflowAgain(t *testing.T) {
	err := thread.Run(t.Context(), catching, just(func() {
		defer overflow()
		overflow()
	}))
	require.ErrorIs(t, err, thread.ErrStackOverflow)
}

func TestANilDereferenceIsStillAPanic(t *testing.T) {
	var missing *int
	err := thread.Run(t.Context(), catching, just(func() { *missing = 1 }))
	var cause runtime.Error
	require.ErrorAs(t, err, &cause)
	assert.Panics(t, func() { *missing = 1 })
}

// storm runs overflows on 8 threads, under the CPU profiler and with the collector at work. The
// environment's OVERFLOWS overrides their number.
func storm(t *testing.T, total int, overflow func(n int)) {
	t.Helper()
	if n, err := strconv.Atoi(os.Getenv("OVERFLOWS")); err == nil {
		total = n
	}
	defer native.OpenStream()()
	if pprof.StartCPUProfile(io.Discard) == nil { // else the test's runner is profiling
		defer pprof.StopCPUProfile()
	}
	pool, before := newPool(t, 8), thread.GetStats().OverflowsCaught
	var callers sync.WaitGroup
	for first := range 8 {
		callers.Go(func() {
			for n := first; n < total; n += 8 {
				if n%200 == 0 {
					runtime.GC()
				}
				assert.ErrorIs(t, pool.Do(t.Context(), just(func() { overflow(n + n/8%4) })), thread.ErrStackOverflow)
			}
		})
	}
	callers.Wait()
	assert.EqualValues(t, total, thread.GetStats().OverflowsCaught-before)
}

func TestOverflowsInsideMallocStdioAndQsort(t *testing.T) {
	storm(t, 10000, native.Overflow)
}

func TestOverflowsOfCThatCallsGo(t *testing.T) {
	storm(t, 512, func(n int) {
		native.OverflowCallingGo(n*16%4096, func() { _ = thread.GetStats() })
	})
}

func skipUnderTheRaceDetector(t *testing.T) {
	t.Helper()
	if build, _ := debug.ReadBuildInfo(); slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the detector's own frames are the deepest of every level, and cannot be left")
	}
}

// Levels of every size begin at every offset, so that some always meet a page's end in Go's code.
func TestOverflowsThroughGo(t *testing.T) {
	skipUnderTheRaceDetector(t)
	var entered, left atomic.Int64
	storm(t, 1024, func(n int) {
		entered.Add(1)
		defer left.Add(1)
		native.OverflowThroughGo(n%32*16, n/32%32*16, func() {})
	})
	assert.Equal(t, entered.Load(), left.Load())
}

func TestOverflowsThroughGoThatUsesTheLibrary(t *testing.T) {
	skipUnderTheRaceDetector(t)
	storm(t, 256, func(n int) {
		native.OverflowThroughGo(n%32*16, n/32%32*16+48, func() { _, _ = thread.Locale(); _ = thread.GetStats() })
	})
}
