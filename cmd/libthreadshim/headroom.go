package main

// #cgo LDFLAGS: -Wl,--wrap=x_cgo_mmap -Wl,--wrap=x_cgo_munmap -Wl,--wrap=pthread_getattr_np
import "C"

import (
	"runtime"
	"sync"
)

// The runtime aborts if it wants another thread of its own and the system has none left. It keeps
// idle ones for good, so all that it can need are started at load: one for each processor that it
// uses, one to wait for timers, and one that is idle or about to be. _runtime/idle_thread.go makes
// it do with those.
const minProcessors, maxProcessors, extraThreads = 4, 8, 2

// Variables are initialised before any init function lets the loading finish.
var _ = startRuntimeThreads()

func startRuntimeThreads() int {
	// A thread that waits in C keeps its processor for a while, so there are more of them than CPUs.
	processors := min(max(2*runtime.NumCPU(), minProcessors), maxProcessors)
	runtime.GOMAXPROCS(processors)

	// This goroutine is locked to the first thread, and each of the others takes one more.
	count := processors + extraThreads
	var locked, unlocked sync.WaitGroup
	locked.Add(count - 1)
	for range count - 1 {
		unlocked.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			locked.Done()
			locked.Wait()
		})
	}
	unlocked.Wait()
	return count
}
