package cshim

// #include "ts_step.h"
import "C"

import (
	"fmt"
	"runtime"
	"runtime/cgo"

	"golang.org/x/sys/unix"
)

// Callback is a C function and its argument. The zero value stands for none.
type Callback struct {
	Fn, Arg uintptr
	// isGo means that Arg is a handle, which whoever holds the callback last must Release.
	isGo bool
}

// GoFunc makes a callback of the shape void *(void *). The function must not panic.
func GoFunc(fn func() uintptr) Callback {
	return goCallback(uintptr(C.ts_call_go), func(int) uintptr { return fn() })
}

// GoHook makes a callback of the shape void (void *). The function must not panic.
func GoHook(fn func()) Callback {
	return goCallback(uintptr(C.ts_call_go_hook), func(int) uintptr { fn(); return 0 })
}

// GoNotifier makes a callback of the shape void (void *, int). The function must not panic.
func GoNotifier(fn func(int)) Callback {
	return goCallback(uintptr(C.ts_call_go_with_code), func(code int) uintptr { fn(code); return 0 })
}

func goCallback(entry uintptr, fn func(int) uintptr) Callback {
	return Callback{Fn: entry, Arg: uintptr(cgo.NewHandle(fn)), isGo: true}
}

// IsGo reports whether the callback runs a Go function.
func (cb Callback) IsGo() bool { return cb.isGo }

// Release forgets a callback that will not be called any more.
func (cb *Callback) Release() {
	if cb.isGo {
		cgo.Handle(cb.Arg).Delete()
	}
	*cb = Callback{}
}

//export tsGoCallback
func tsGoCallback(handle uintptr, code C.int) uintptr {
	return cgo.Handle(handle).Value().(func(int) uintptr)(int(code))
}

// AtExit has the calling thread run a hook when it ends, and reports why it cannot.
func AtExit(hook Callback) error {
	runtime.LockOSThread() // for the error's text
	defer runtime.UnlockOSThread()
	if code := C.ts_add_ending_at(C.uintptr_t(hook.Fn), C.uintptr_t(hook.Arg)); code != 0 {
		return fmt.Errorf("%s: %w", C.GoString(C.ts_error_get()), unix.Errno(code))
	}
	return nil
}

// ExitPanic is the panic by which thread_exit and thread_fail leave a Go callback.
type ExitPanic struct{}

// tsGoExitAcrossGo panics inside a Go callback. Elsewhere it reports whether Go called the C code.
//
//export tsGoExitAcrossGo
func tsGoExitAcrossGo(callbacks C.uint32_t) bool {
	if callbacks > 0 {
		panic(ExitPanic{})
	}
	pcs := make([]uintptr, 32) // the call into C lies right beneath this callback's own frames
	frames := runtime.CallersFrames(pcs[:runtime.Callers(0, pcs)])
	for {
		frame, more := frames.Next()
		if frame.Function == "runtime.cgocall" || !more {
			return frame.Function == "runtime.cgocall"
		}
	}
}
