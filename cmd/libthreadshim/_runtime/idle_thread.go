package runtime

// awaitIdleM stands in for mget where the scheduler would otherwise start a thread, and abort the
// process if the system has none left. The library starts more threads at load than can be busy at
// once, so if none is idle then one is on its way to sleep. The limit is for a goroutine that keeps
// a thread blocked, which the library has no cause to make.
//
// The caller holds sched.lock, and is prepared for it to be released.
//
//go:nowritebarrierrec
func awaitIdleM() *m {
	const pause, mostPauses = 20, 100_000 // microseconds
	loaded := m0.lockedInt == 0           // the first thread is locked while packages are initialised
	for range mostPauses {
		if mp := mget(); mp != nil || !loaded {
			return mp
		}
		unlock(&sched.lock)
		usleep(pause)
		lock(&sched.lock)
	}
	return nil
}
