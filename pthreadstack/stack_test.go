package pthreadstack

import (
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func layoutOf(usable uintptr) Layout {
	return Layout{Guard: 2 * PageSize, Usable: usable, Overhead: PageSize, Signal: 4 * PageSize}
}

func faultsAt(s *Stack, address uintptr) bool { return faults(&s.memory[address-s.Block().Low]) }

func TestOnlyTheGuardFaults(t *testing.T) {
	for _, noRegions := range []bool{false, true} {
		cache := Cache{Mapper: Mapper{NoGuardRegions: noRegions}}
		s, err := cache.New(layoutOf(1 << 20))
		require.NoError(t, err)
		assert.True(t, faultsAt(s, s.Block().Low))
		assert.True(t, faultsAt(s, s.Pthread().Low-8))
		for _, span := range []Span{s.Pthread(), s.Usable(), s.Signal()} {
			assert.False(t, faultsAt(s, span.Low))
			assert.False(t, faultsAt(s, span.High-8))
		}
		assert.EqualValues(t, 1<<20, s.Usable().Size())
		cache.Discard(s)
	}
}

func TestBorrowedMemoryIsGuardedAndComesBackWhole(t *testing.T) {
	layout := layoutOf(1 << 20)
	memory, err := mapPages(layout.Size(), unix.PROT_READ|unix.PROT_WRITE)
	require.NoError(t, err)
	memory[0] = 7

	_, err = Borrow(unsafe.Pointer(&memory[8]), layout)
	require.ErrorContains(t, err, "page")
	s, err := Borrow(unsafe.Pointer(&memory[0]), layout)
	require.NoError(t, err)
	assert.True(t, faults(&memory[0]))
	require.NoError(t, s.Unguard())
	assert.EqualValues(t, 7, memory[0])
	require.NoError(t, unmapPages(memory))
}

func fill(t *testing.T, cache *Cache, count int, layout Layout, touch bool) {
	t.Helper()
	t.Cleanup(func() { cache.Trim() })
	for range count {
		s, err := cache.New(layout)
		require.NoError(t, err)
		if touch {
			clear(s.bytes(s.Usable()))
		}
		cache.Put(s, 0)
	}
}

func cached(cache *Cache) int {
	count, _ := cache.Counts()
	return count
}

func TestTheCacheIsBounded(t *testing.T) {
	var small, large, huge Cache
	fill(t, &small, MaxCached+10, layoutOf(PageSize), false)
	assert.Equal(t, MaxCached, cached(&small))
	assert.Nil(t, small.Take(layoutOf(2*PageSize)))

	fill(t, &large, 300, layoutOf(128<<20), false)
	assert.EqualValues(t, MaxCachedBytes/layoutOf(128<<20).Size(), cached(&large))

	fill(t, &huge, 1, layoutOf(MaxCachedStack), false)
	assert.Zero(t, cached(&huge))
}

func TestIdleStacksShrinkToTheBudgetAndThenGo(t *testing.T) {
	var cache Cache
	fill(t, &cache, 20, layoutOf(4<<20), true)
	cache.Tend(100 * time.Millisecond)
	assert.Equal(t, 20, cached(&cache))

	again, remain := cache.Tend(settleAfter)
	assert.Equal(t, ResidentBudget/(4<<20), cached(&cache))
	assert.True(t, remain)
	assert.Positive(t, again)

	_, remain = cache.Tend(expireAfter)
	assert.False(t, remain)
	assert.Zero(t, cached(&cache))
}
