package capi

// #include "ts_step.h"
import "C"

import (
	"github.com/threadshim/threadshim/cshim"
	"github.com/threadshim/threadshim/internal/lifecycle"
)

//export tsGoGroupCreate
func tsGoGroupCreate(step *C.ts_step, out *C.uint64_t, user *C.thread_group_options) {
	options, err := readGroupOptions(user)
	if out == nil {
		err = errNull("the place for the handle")
	}
	if err == nil {
		*handleOut(out), err = lifecycle.NewGroup(options)
	}
	done(step, err)
}

//export tsGoGroupRequestStop
func tsGoGroupRequestStop(step *C.ts_step, h C.uint64_t) {
	caller(step).Answer(lifecycle.RequestGroupStop(caller(step), lifecycle.Handle(h)))
}

//export tsGoGroupShutdown
func tsGoGroupShutdown(step *C.ts_step, h C.uint64_t, ms C.int64_t) {
	within(step, ms, func(deadline cshim.Deadline) cshim.Step {
		return lifecycle.Shutdown(caller(step), lifecycle.Handle(h), &lifecycle.Patience{Deadline: deadline})
	})
}

//export tsGoGroupRelease
func tsGoGroupRelease(step *C.ts_step, h C.uint64_t) {
	done(step, lifecycle.ReleaseGroup(lifecycle.Handle(h)))
}

//export tsGoGroupAtExit
func tsGoGroupAtExit(step *C.ts_step, h C.uint64_t, hook, arg uintptr) {
	if hook == 0 {
		done(step, errNull("the hook"))
		return
	}
	caller(step).Answer(lifecycle.AtGroupExit(caller(step), lifecycle.Handle(h), callback(hook, arg)))
}

//export tsGoRunMain
func tsGoRunMain(step *C.ts_step, code *C.int, user *C.thread_options, fn, arg, origin uintptr) {
	options, err := readOptions(user)
	switch {
	case err != nil:
		done(step, err)
	case fn == 0:
		done(step, errNull("the main function"))
	case code == nil:
		done(step, errNull("the place for the exit code"))
	default:
		spec := lifecycle.Spec{Options: options, Work: cshim.Work{Callback: callback(fn, arg), ReturnsInt: true}, Origin: origin}
		caller(step).Answer(lifecycle.RunMain(caller(step), spec, (*int32)(code)))
	}
}

//export tsGoRequestExit
func tsGoRequestExit(step *C.ts_step, h C.uint64_t, code C.int) {
	caller(step).Answer(lifecycle.RequestExit(caller(step), lifecycle.Handle(h), int(code)))
}

//export tsGoCallBegin
func tsGoCallBegin(step *C.ts_step, out *C.uint64_t, h C.uint64_t, fn, arg uintptr) {
	switch {
	case fn == 0:
		done(step, errNull("the call's function"))
	case out == nil:
		done(step, errNull("the place for the handle"))
	default:
		caller(step).Answer(lifecycle.BeginCall(caller(step), lifecycle.Handle(h), callback(fn, arg), handleOut(out)))
	}
}

//export tsGoCallEnd
func tsGoCallEnd(step *C.ts_step, h C.uint64_t, result *uintptr) {
	caller(step).Answer(lifecycle.Join[*lifecycle.Call](caller(step), lifecycle.Handle(h), orScratch(result)))
}

//export tsGoCallRelease
func tsGoCallRelease(step *C.ts_step, h C.uint64_t) {
	done(step, lifecycle.Release[*lifecycle.Call](lifecycle.Handle(h)))
}

//export tsGoFinalize
func tsGoFinalize(step *C.ts_step, h C.uint64_t, fn, arg uintptr) {
	if fn == 0 {
		done(step, errNull("the finalizer"))
		return
	}
	caller(step).Answer(lifecycle.Finalize(caller(step), lifecycle.Handle(h), callback(fn, arg)))
}

//export tsGoFinalizeWait
func tsGoFinalizeWait(step *C.ts_step, h C.uint64_t, ms C.int64_t) {
	within(step, ms, func(deadline cshim.Deadline) cshim.Step {
		return lifecycle.WaitForFinalizers(caller(step), lifecycle.Handle(h), &lifecycle.Patience{Deadline: deadline})
	})
}
