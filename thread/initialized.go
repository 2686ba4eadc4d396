package thread

import (
	"runtime"
	"slices"
	"sync/atomic"
	"time"
)

// initPatience is how long a goroutine that an init function started waits for the rest of the
// program's initialisation. No longer, since that function may be waiting for it.
const initPatience = time.Second

var initialized atomic.Bool

// awaitInit returns nil if native threads can call Go. The runtime makes them wait for the last init
// function, and has no way to ask whether that is over but to look at the stacks.
func awaitInit() error {
	if initialized.Load() {
		return nil
	}
	if runsInit(ownStack()) {
		return ErrInitializing
	}
	for start := time.Now(); anyRunsInit(); time.Sleep(time.Millisecond) {
		if time.Since(start) > initPatience {
			return ErrInitializing
		}
	}
	initialized.Store(true)
	return nil
}

func ownStack() []uintptr {
	for pcs := make([]uintptr, 64); ; pcs = make([]uintptr, 2*len(pcs)) {
		if n := runtime.Callers(0, pcs); n < len(pcs) {
			return pcs[:n]
		}
	}
}

func anyRunsInit() bool {
	for {
		records := make([]runtime.StackRecord, 2*runtime.NumGoroutine()+16)
		if n, ok := runtime.GoroutineProfile(records); ok {
			return slices.ContainsFunc(records[:n], func(r runtime.StackRecord) bool { return runsInit(r.Stack()) })
		}
	}
}

// runsInit leaves out the init functions of package plugin's plugins, which hold nothing up.
func runsInit(stack []uintptr) bool {
	frames, callee := runtime.CallersFrames(stack), ""
	for {
		frame, more := frames.Next()
		if frame.Function == "runtime.main" || !more {
			return frame.Function == "runtime.main" && callee == "runtime.doInit"
		}
		callee = frame.Function
	}
}
