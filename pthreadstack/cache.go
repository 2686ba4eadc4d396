package pthreadstack

import (
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// The cache's bounds. A stack keeps its pages while threads come and go quickly, which is what
// makes a warm start cheap. Once it has lain for settleAfter it must fit the resident budget.
const (
	MaxCached      = 4096
	MaxCachedBytes = 32 << 30 // of address space
	MaxCachedStack = 256 << 20
	ResidentBudget = 48 << 20

	settleAfter = time.Second
	expireAfter = 5 * time.Second
	tendEvery   = 500 * time.Millisecond
)

type entry struct {
	stack    *Stack
	since    time.Duration
	resident uintptr // 0 until it has settled
}

// Cache hands out stacks and keeps those that come back for the next thread. Its methods are safe
// for concurrent use. Times are readings of one monotonic clock.
type Cache struct {
	Mapper

	mu       sync.Mutex
	shelves  map[Layout][]entry // each oldest first
	stuck    []*Stack           // munmap refused them; never handed out again
	count    int
	bytes    uintptr
	reused   uint64
	nextTend time.Duration

	// unmapping is held while stacks that have left the shelves are still mapped.
	unmapping sync.Mutex
}

// Take returns the cached stack of that layout that was used last, or nil.
func (c *Cache) Take(layout Layout) *Stack {
	c.mu.Lock()
	defer c.mu.Unlock()
	shelf := c.shelves[layout]
	if len(shelf) == 0 {
		return nil
	}
	s := shelf[len(shelf)-1].stack
	c.shelves[layout] = slices.Delete(shelf, len(shelf)-1, len(shelf))
	c.count--
	c.bytes -= layout.Size()
	c.reused++
	return s
}

// New maps a stack. If that fails it gives the cache's memory up and tries again.
func (c *Cache) New(layout Layout) (*Stack, error) {
	s, err := c.Map(layout)
	if err != nil && c.Trim() > 0 {
		return c.Map(layout)
	}
	return s, err
}

// Put keeps a stack for reuse, or unmaps it if the cache is full.
func (c *Cache) Put(s *Stack, now time.Duration) {
	size := s.layout.Size()
	s.painted = false
	mended := c.mend(s)
	c.mu.Lock()
	fits := mended && c.count < MaxCached && size <= MaxCachedStack && c.bytes+size <= MaxCachedBytes
	if fits {
		if c.shelves == nil {
			c.shelves = map[Layout][]entry{}
		}
		c.shelves[s.layout] = append(c.shelves[s.layout], entry{stack: s, since: now})
		c.count++
		c.bytes += size
	}
	c.mu.Unlock()
	if !fits {
		c.Discard(s)
	}
}

// Mending tells somebody who reuses a stack without Put what to do in its place: mprotect that many
// bytes at the low end of the usable stack.
func (c *Cache) Mending(s *Stack) (size uintptr, executable bool) {
	return uintptr(len(s.foreignGuard())), c.Executable
}

// Discard unmaps a stack, so that nothing of its contents stays in the process.
func (c *Cache) Discard(s *Stack) {
	if unmapPages(s.memory) == nil {
		return
	}
	// Stacks merge into one mapping, and splitting it fails at the limit on mappings.
	if unix.Madvise(s.memory, unix.MADV_DONTNEED) != nil {
		clear(s.bytes(s.frames()))
		clear(s.bytes(s.Signal()))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stuck = append(c.stuck, s)
}

// Trim unmaps every cached stack and returns how many there were.
func (c *Cache) Trim() int { return c.evict(func(*entry) bool { return true }) }

// Tend unmaps the stacks that have lain too long or exceed the resident budget. While it reports
// that some remain, call it again after the returned time.
func (c *Cache) Tend(now time.Duration) (again time.Duration, remain bool) {
	c.mu.Lock()
	due := now >= c.nextTend
	if due {
		c.nextTend = now + tendEvery
	}
	again = c.nextTend - now
	c.mu.Unlock()

	if due {
		var kept uintptr
		c.evict(func(e *entry) bool {
			if age := now - e.since; age < settleAfter || age >= expireAfter {
				return age >= expireAfter
			}
			if e.resident == 0 {
				e.resident = e.stack.resident()
			}
			if kept+e.resident > ResidentBudget {
				return true
			}
			kept += e.resident
			return false
		})
	}
	cached, _ := c.Counts()
	return again, cached > 0
}

// evict unmaps the entries that the rule picks. It offers each shelf's newest first.
func (c *Cache) evict(picks func(*entry) bool) int {
	c.unmapping.Lock()
	defer c.unmapping.Unlock()

	c.mu.Lock()
	victims := c.stuck
	c.stuck = nil
	for layout, shelf := range c.shelves {
		for i := range slices.Backward(shelf) {
			if e := &shelf[i]; picks(e) {
				victims = append(victims, e.stack)
				e.stack = nil
				c.count--
				c.bytes -= layout.Size()
			}
		}
		c.shelves[layout] = slices.DeleteFunc(shelf, func(e entry) bool { return e.stack == nil })
		if len(c.shelves[layout]) == 0 {
			delete(c.shelves, layout)
		}
	}
	c.mu.Unlock()

	for _, s := range victims {
		c.Discard(s)
	}
	return len(victims)
}

// Counts returns how many stacks are mapped without a thread, and how often Take found one.
func (c *Cache) Counts() (cached int, reused uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.count + len(c.stuck), c.reused
}
