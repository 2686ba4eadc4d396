package lifecycle

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/threadshim/threadshim/cshim"
)

// The reaper reclaims the threads that nobody joins, and tends the stack cache. It never blocks on
// one thread, so a slow destructor delays no other. It makes rounds while threads keep finishing,
// so that they need not wake it, and sleeps without a timer once all is quiet and the cache empty.
const (
	roundEvery = 50 * time.Millisecond
	firstRetry = 20 * time.Microsecond // a finished thread is dead a few microseconds later
)

var reaper struct {
	starting sync.Mutex
	host     atomic.Pointer[cshim.Host]

	busy  bool // a thread has finished since the last round; guarded by the lock
	retry time.Duration
}

// startReaper starts the reaper with the first thread. After a failure the next call tries again.
func startReaper() (*cshim.Host, error) {
	if host := reaper.host.Load(); host != nil {
		return host, nil
	}
	reaper.starting.Lock()
	defer reaper.starting.Unlock()
	if reaper.host.Load() == nil {
		host, err := cshim.StartReaper(reap)
		if err != nil {
			return nil, fmt.Errorf("cannot start the library's own thread: %w", spawnError(err))
		}
		stacks.Executable, stacks.NoGuardRegions = host.ExecutableStacks, host.UnderValgrind
		prepareCreate(&host)
		reaper.host.Store(&host)
	}
	return reaper.host.Load(), nil
}

func reap(c *cshim.Caller) cshim.Step {
	c.Bell().Reset()
	serveOverflows()
	return reclaimAllDead(func(cshim.Reply) cshim.Step {
		pause, quiet := planRound()
		unlock()

		deadline := cshim.After(pause)
		if tendIn, cached := stacks.Tend(cshim.Now()); quiet && cached {
			deadline = cshim.After(tendIn)
		} else if quiet {
			deadline = cshim.Forever
		}
		return cshim.Park(deadline, func(rung cshim.Reply) cshim.Step {
			if rung.Value != 0 {
				reaper.retry = 0
			}
			return reap(c)
		})
	})
}

// planRound returns the time until the next round, or that none is needed until a thread rings.
func planRound() (pause time.Duration, quiet bool) {
	cshim.SetReaperAsleep(!reaper.busy && len(dying) == 0)
	noteFinished()
	if !reaper.busy && len(dying) == 0 {
		return 0, true
	}
	cshim.SetReaperAsleep(false)
	reaper.busy = false
	if slices.ContainsFunc(dying, func(t *Thread) bool { return t.native != nil && t.native.Watched() }) {
		reaper.retry = min(max(2*reaper.retry, firstRetry), roundEvery)
		return reaper.retry, false
	}
	return roundEvery, false
}
