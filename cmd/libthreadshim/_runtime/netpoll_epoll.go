package runtime

// This poller waits for the runtime's timers on a futex, and polls nothing. The stock one keeps two
// descriptors, and aborts the process if it cannot open them or if the host closes them.

import "internal/runtime/atomic"

// pollerRung is 1 from a netpollBreak until a blocking netpoll has seen it.
var pollerRung uint32

func netpollinit() {}

func netpollIsPollDescriptor(uintptr) bool { return false }

// Package os falls back on blocking calls for a file that cannot be polled.
func netpollopen(uintptr, *pollDesc) uintptr { return _ENOSYS }

func netpollclose(uintptr) uintptr { return 0 }

func netpollarm(*pollDesc, int) {}

func netpollBreak() {
	if atomic.Xchg(&pollerRung, 1) == 0 {
		futexwakeup(&pollerRung, 1)
	}
}

// The scheduler lets one thread at a time block here, and allows it to return early.
func netpoll(delay int64) (gList, int32) {
	if delay != 0 {
		futexsleep(&pollerRung, 0, delay)
		atomic.Store(&pollerRung, 0)
	}
	return gList{}, 0
}
