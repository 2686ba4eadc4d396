package faults

import (
	"encoding/binary"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/threadshim/threadshim/pthreadstack"
)

func TestTheStackCacheFollowsItsModel(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		m := &cacheModel{}
		m.cache.NoGuardRegions = rapid.Bool().Draw(t, "mprotect only")
		t.Cleanup(func() {
			for _, s := range m.held {
				m.cache.Discard(s.Stack)
			}
			m.cache.Trim()
		})
		t.Repeat(rapid.StateMachineActions(m))
	})
}

// The ages in docs/design.md.
const settleAfter, expireAfter = time.Second, 5 * time.Second

// markedStack has a number written in it, which tells it from a later mapping at its address.
type markedStack struct {
	*pthreadstack.Stack
	mark     uint64
	resident uintptr
	since    time.Duration
}

type cacheModel struct {
	cache         pthreadstack.Cache
	held, cached  []*markedStack // cached is oldest first
	now, nextTend time.Duration
	reused        uint64
}

var lastMark uint64

// access reads or writes a word through the kernel, so that a fault is an error.
func access(transfer func(int, []unix.Iovec, []unix.RemoteIovec, uint) (int, error), address uintptr, word []byte) error {
	_, err := transfer(os.Getpid(), []unix.Iovec{{Base: &word[0], Len: 8}}, []unix.RemoteIovec{{Base: address, Len: 8}}, 0)
	return err
}

func readable(address uintptr) bool {
	return access(unix.ProcessVMReadv, address, make([]byte, 8)) == nil
}

func (s *markedStack) mapped() bool {
	word := make([]byte, 8)
	return access(unix.ProcessVMReadv, s.Usable().Low, word) == nil && binary.NativeEndian.Uint64(word) == s.mark
}

func drawLayout(t *rapid.T) pthreadstack.Layout {
	page := pthreadstack.PageSize
	layouts := []pthreadstack.Layout{
		{Guard: page, Usable: 20 << 20},
		{Guard: 4 << 20, Usable: 20 << 20},
		{Guard: page, Usable: page},
		{Guard: page, Usable: page, Reserve: 2 * page},
		{Guard: page, Usable: pthreadstack.MaxCachedStack},
	}
	layout := rapid.SampledFrom(layouts).Draw(t, "layout")
	layout.Overhead, layout.Signal = page, page
	return layout
}

// Start takes a few stacks as threads would: the one cached last, else a new one.
func (m *cacheModel) Start(t *rapid.T) {
	layout := drawLayout(t)
	for range rapid.IntRange(1, 3).Draw(t, "count") {
		m.held = append(m.held, m.take(t, layout))
	}
}

func (m *cacheModel) take(t *rapid.T, layout pthreadstack.Layout) *markedStack {
	stack := m.cache.Take(layout)
	for i, s := range slices.Backward(m.cached) {
		if s.Layout() == layout {
			require.Same(t, s.Stack, stack)
			m.cached = slices.Delete(m.cached, i, i+1)
			m.reused++
			return s
		}
	}
	require.Nil(t, stack)
	stack, err := m.cache.New(layout)
	require.NoError(t, err)
	lastMark++
	s := &markedStack{Stack: stack, mark: 0x5157<<48 | lastMark, resident: pthreadstack.PageSize}
	require.NoError(t, access(unix.ProcessVMWritev, s.Usable().Low, binary.NativeEndian.AppendUint64(nil, s.mark)))
	if layout.Size() <= pthreadstack.MaxCachedStack && rapid.Bool().Draw(t, "used in full") {
		s.resident = layout.Usable
		_, _, errno := unix.Syscall(unix.SYS_MADVISE, s.Usable().Low, s.resident, unix.MADV_POPULATE_READ)
		require.Zero(t, errno)
	}
	return s
}

func (m *cacheModel) drawHeld(t *rapid.T) *markedStack {
	s := recent(t, m.held)
	m.held = slices.DeleteFunc(m.held, func(other *markedStack) bool { return other == s })
	return s
}

func (m *cacheModel) Put(t *rapid.T) {
	for range min(rapid.IntRange(1, 6).Draw(t, "count"), len(m.held)) {
		s := m.drawHeld(t)
		m.cache.Put(s.Stack, m.now)
		if s.since = m.now; s.Layout().Size() <= pthreadstack.MaxCachedStack {
			m.cached = append(m.cached, s)
		} else {
			require.False(t, s.mapped())
		}
	}
}

func (m *cacheModel) Discard(t *rapid.T) {
	if rapid.IntRange(0, 3).Draw(t, "trims") != 3 {
		s := m.drawHeld(t)
		m.cache.Discard(s.Stack)
		require.False(t, s.mapped())
		return
	}
	require.Equal(t, len(m.cached), m.cache.Trim())
	require.False(t, slices.ContainsFunc(m.cached, (*markedStack).mapped))
	m.cached = nil
}

// Tend leaves open which stacks go when they exceed the budget, but none may go without need.
func (m *cacheModel) Tend(t *rapid.T) {
	m.now += time.Duration(rapid.SampledFrom([]int{1000, 100, 400, 999, 4000}).Draw(t, "ms")) * time.Millisecond
	due := m.now >= m.nextTend
	again, remain := m.cache.Tend(m.now)
	require.Positive(t, again)
	require.LessOrEqual(t, again, settleAfter)
	m.nextTend = m.now + again

	var kept uintptr
	var overBudget []*markedStack
	m.cached = slices.DeleteFunc(m.cached, func(s *markedStack) bool {
		mapped := s.mapped()
		switch age := m.now - s.since; {
		case !due || age < settleAfter:
			require.True(t, mapped, "evicted too early")
		case age >= expireAfter:
			require.False(t, mapped, "kept too long")
		case mapped:
			kept += s.resident
		default:
			overBudget = append(overBudget, s)
		}
		return !mapped
	})
	require.LessOrEqual(t, kept, uintptr(pthreadstack.ResidentBudget))
	for _, s := range overBudget {
		require.Greater(t, kept+s.resident, uintptr(pthreadstack.ResidentBudget), "evicted without need")
	}
	require.Equal(t, len(m.cached) > 0, remain)
}

// Check runs after every action.
func (m *cacheModel) Check(t *rapid.T) {
	cached, reused := m.cache.Counts()
	require.Equal(t, len(m.cached), cached)
	require.Equal(t, m.reused, reused)
	for _, s := range slices.Concat(m.held, m.cached) {
		require.True(t, s.mapped())
		require.False(t, readable(s.Block().Low) || readable(s.Usable().Low-8), "no guard")
	}
}
