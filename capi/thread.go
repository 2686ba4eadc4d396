package capi

// #include "ts_step.h"
import "C"

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/cshim"
	"github.com/threadshim/threadshim/internal/lifecycle"
)

func handleOut(out *C.uint64_t) *lifecycle.Handle { return (*lifecycle.Handle)(unsafe.Pointer(out)) }

//export tsGoCreate
func tsGoCreate(step *C.ts_step, out *C.uint64_t, user *C.thread_options, fn, arg uintptr) {
	options, err := readOptions(user)
	switch {
	case err != nil:
		done(step, err)
	case fn == 0:
		done(step, errNull("the thread's function"))
	case out == nil && options.Flags&lifecycle.AutoRelease == 0:
		done(step, lifecycle.Errorf(unix.EINVAL, "the place for the handle is NULL, which needs THREAD_AUTO_RELEASE"))
	default:
		caller(step).Answer(lifecycle.Create(options, cshim.Work{Fn: fn, Arg: arg}, orScratch(handleOut(out))))
	}
}

//export tsGoAttach
func tsGoAttach(step *C.ts_step, user *C.thread_options) {
	options, err := readOptions(user)
	if err != nil {
		done(step, err)
		return
	}
	caller(step).Answer(lifecycle.Attach(caller(step), options))
}

//export tsGoDetach
func tsGoDetach(step *C.ts_step) { caller(step).Answer(lifecycle.Detach(caller(step))) }

//export tsGoResume
func tsGoResume(step *C.ts_step, h C.uint64_t) { done(step, lifecycle.Resume(lifecycle.Handle(h))) }

//export tsGoWait
func tsGoWait(step *C.ts_step, h C.uint64_t, ms C.int64_t) {
	deadline, err := deadlineAfter(ms)
	if err != nil {
		done(step, err)
		return
	}
	caller(step).Answer(lifecycle.Wait(caller(step), lifecycle.Handle(h), deadline))
}

//export tsGoJoin
func tsGoJoin(step *C.ts_step, h C.uint64_t, result *uintptr) {
	caller(step).Answer(lifecycle.Join(caller(step), lifecycle.Handle(h), orScratch(result)))
}

//export tsGoRelease
func tsGoRelease(step *C.ts_step, h C.uint64_t) { done(step, lifecycle.Release(lifecycle.Handle(h))) }

//export tsGoOpenFD
func tsGoOpenFD(step *C.ts_step, h C.uint64_t, out *C.int) {
	if out == nil {
		done(step, errNull("the place for the descriptor"))
		return
	}
	fd, err := lifecycle.OpenFD(lifecycle.Handle(h))
	*out = C.int(fd)
	done(step, err)
}

//export tsGoTrim
func tsGoTrim(step *C.ts_step) { caller(step).Answer(lifecycle.Trim()) }
