package runtime

// The runtime aborts the process if it wants another thread and the system has none left. So it
// starts at load all that can be busy at once, and then makes do with those.

import "internal/runtime/atomic"

var (
	threadsFixed   atomic.Bool
	threadsStarted atomic.Int32
)

// fixedProcs overrules GOMAXPROCS. A thread that waits in C keeps its processor for a while, so
// there are more of them than CPUs.
func fixedProcs(int32) int32 { return min(max(2*numCPUStartup, 4), 8) }

func init() {
	// With this thread, that is one for each processor, one to wait for timers, and one over.
	count := gomaxprocs + 1
	for range count {
		systemstack(func() { newm(startIdle, nil, -1) })
	}
	for threadsStarted.Load() < count {
		usleep(20)
	}
	threadsFixed.Store(true)
}

func startIdle() {
	threadsStarted.Add(1)
	stopm()
	schedule()
}

// awaitIdleM stands in for mget where the scheduler would otherwise start a thread. If none is
// idle, then one is on its way to sleep. The limit is for the rare case that goroutines keep all
// the threads blocked in C.
//
// The caller holds sched.lock, and is prepared for it to be released.
//
//go:nowritebarrierrec
func awaitIdleM() *m {
	const pause, mostPauses = 20, 100_000 // microseconds
	for range mostPauses {
		if mp := mget(); mp != nil || !threadsFixed.Load() {
			return mp
		}
		unlock(&sched.lock)
		usleep(pause)
		lock(&sched.lock)
	}
	return nil
}
