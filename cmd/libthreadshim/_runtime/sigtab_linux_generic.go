package runtime

// sigtable leaves every signal to the host. For an entry without flags the runtime installs no
// handler, does not add SA_ONSTACK to the host's, and does not unblock the signal on any thread.
// The library's Go code needs none: it is not profiled or preempted, and recovers from no fault.
var sigtable = [_NSIG]sigTabT{
	// glibc's own, by which setuid reaches every thread. It must not run on a goroutine's stack.
	33: {_SigSetStack + _SigUnblock, "SIGSETXID"},
}
