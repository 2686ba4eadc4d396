// Package capi is the C face of threadshim: importing it defines the functions of the public headers in
// the program or plugin that is being built.
//
// It checks and converts arguments, calls lifecycle, and turns errors into codes. It has no Go
// API; the compatibility promise covers the headers.
package capi

// #cgo CFLAGS: -I${SRCDIR}/../include -I${SRCDIR}/../internal/abi -D_GNU_SOURCE -fvisibility=hidden
// #include "ts_step.h"
import "C"

import (
	"math"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	_ "github.com/threadshim/threadshim/capi/internal/win32" // for its functions
	"github.com/threadshim/threadshim/cshim"
	_ "github.com/threadshim/threadshim/include"      // for its headers
	_ "github.com/threadshim/threadshim/internal/abi" // for its headers
	"github.com/threadshim/threadshim/internal/lifecycle"
)

func caller(step *C.ts_step) *cshim.Caller { return (*cshim.Caller)(unsafe.Pointer(step)) }

// done answers a call that needs no further step.
func done(step *C.ts_step, err error) { caller(step).Answer(cshim.Done(err)) }

func errNull(what string) error { return lifecycle.Errorf(unix.EINVAL, "%s is NULL", what) }

// orScratch stands in for an optional result that the caller does not want.
func orScratch[T any](out *T) *T {
	if out == nil {
		return new(T)
	}
	return out
}

func callback(fn, arg uintptr) cshim.Callback { return cshim.Callback{Fn: fn, Arg: arg} }

// maxMilliseconds is over a century. A longer time is no different from none.
const maxMilliseconds = math.MaxInt64 / 2 / C.int64_t(time.Millisecond)

// within answers with an operation that has a timeout.
func within(step *C.ts_step, ms C.int64_t, op func(cshim.Deadline) cshim.Step) {
	switch {
	case ms == C.THREAD_FOREVER || ms > maxMilliseconds:
		caller(step).Answer(op(cshim.Forever))
	case ms < 0:
		done(step, lifecycle.Errorf(unix.EINVAL, "the timeout %d is negative and not THREAD_FOREVER", ms))
	default:
		caller(step).Answer(op(cshim.After(time.Duration(ms) * time.Millisecond)))
	}
}
