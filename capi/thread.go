package capi

// #include "ts_step.h"
import "C"

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/cshim"
	"github.com/threadshim/threadshim/internal/lifecycle"
)

// maxFailure is how much of a failure's message is kept, in bytes.
const maxFailure = 1 << 20

func handleOut(out *C.uint64_t) *lifecycle.Handle { return (*lifecycle.Handle)(unsafe.Pointer(out)) }

//export tsGoCreate
func tsGoCreate(step *C.ts_step, out *C.uint64_t, user *C.thread_options, fn, arg, origin uintptr) {
	options, err := readOptions(user)
	switch {
	case err != nil:
		done(step, err)
	case fn == 0:
		done(step, errNull("the thread's function"))
	case out == nil && options.Flags&lifecycle.AutoRelease == 0:
		done(step, lifecycle.Errorf(unix.EINVAL, "the place for the handle is NULL, which needs THREAD_AUTO_RELEASE"))
	default:
		spec := lifecycle.Spec{Options: options, Work: cshim.Work{Callback: callback(fn, arg)}, Origin: origin}
		caller(step).Answer(lifecycle.Create(caller(step), spec, orScratch(handleOut(out))))
	}
}

//export tsGoAttach
func tsGoAttach(step *C.ts_step, user *C.thread_options, origin uintptr) {
	options, err := readOptions(user)
	if err != nil {
		done(step, err)
		return
	}
	caller(step).Answer(lifecycle.Attach(caller(step), options, origin))
}

//export tsGoDetach
func tsGoDetach(step *C.ts_step) { caller(step).Answer(lifecycle.Detach(caller(step))) }

//export tsGoResume
func tsGoResume(step *C.ts_step, h C.uint64_t) { done(step, lifecycle.Resume(lifecycle.Handle(h))) }

//export tsGoWait
func tsGoWait(step *C.ts_step, h C.uint64_t, ms C.int64_t) {
	within(step, ms, func(deadline cshim.Deadline) cshim.Step {
		return lifecycle.Wait(caller(step), lifecycle.Handle(h), deadline)
	})
}

//export tsGoJoin
func tsGoJoin(step *C.ts_step, h C.uint64_t, result *uintptr) {
	caller(step).Answer(lifecycle.Join[*lifecycle.Thread](caller(step), lifecycle.Handle(h), orScratch(result)))
}

//export tsGoRelease
func tsGoRelease(step *C.ts_step, h C.uint64_t) {
	done(step, lifecycle.Release[*lifecycle.Thread](lifecycle.Handle(h)))
}

//export tsGoOpenFD
func tsGoOpenFD(step *C.ts_step, h C.uint64_t, out *C.int) { openFD(step, h, out, lifecycle.OpenFD) }

func openFD(step *C.ts_step, h C.uint64_t, out *C.int, open func(lifecycle.Handle) (int, error)) {
	if out == nil {
		done(step, errNull("the place for the descriptor"))
		return
	}
	fd, err := open(lifecycle.Handle(h))
	*out = C.int(fd)
	done(step, err)
}

//export tsGoTrim
func tsGoTrim(step *C.ts_step) { caller(step).Answer(lifecycle.Trim()) }

//export tsGoSetFailure
func tsGoSetFailure(step *C.ts_step, message *C.char) {
	done(step, lifecycle.SetFailure(caller(step).Self(), cshim.Failed, goString(message, maxFailure)))
}

//export tsGoFail
func tsGoFail(step *C.ts_step, message *C.char) {
	lifecycle.Fail(caller(step).Self(), goString(message, maxFailure))
	done(step, nil)
}

//export tsGoRequestStop
func tsGoRequestStop(step *C.ts_step, h C.uint64_t) {
	done(step, lifecycle.RequestStop(lifecycle.Handle(h)))
}

//export tsGoOpenStopFD
func tsGoOpenStopFD(step *C.ts_step, h C.uint64_t, out *C.int) {
	openFD(step, h, out, lifecycle.OpenStopFD)
}

//export tsGoSignal
func tsGoSignal(step *C.ts_step, h C.uint64_t, signal C.int) {
	done(step, lifecycle.Signal(lifecycle.Handle(h), int(signal)))
}

//export tsGoSetBackground
func tsGoSetBackground(step *C.ts_step, h C.uint64_t, background bool) {
	done(step, lifecycle.SetBackground(lifecycle.Handle(h), background))
}
