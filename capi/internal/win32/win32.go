// Package win32 owns what the headers in include/threadshim/win32 declare. Handles, waits and
// waitable objects are Go. Locks, slots and clocks are C, and never enter Go.
//
// One lock guards every object, which is what makes a wait for several of them atomic. Nothing calls
// lifecycle while it holds that lock, because lifecycle's calls may run a thread's end.
package win32

// #cgo CFLAGS: -I${SRCDIR}/../../../include -I${SRCDIR}/../../../internal/abi -D_GNU_SOURCE -fvisibility=hidden
// #cgo LDFLAGS: -lm -ldl
// #include "win32.h"
import "C"

import (
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/cshim"
	_ "github.com/threadshim/threadshim/include"      // for its headers
	_ "github.com/threadshim/threadshim/internal/abi" // for its headers
	"github.com/threadshim/threadshim/internal/lifecycle"
)

// The constants that stand in for handles.
const currentProcess, currentThread = ^uintptr(0), ^uintptr(1)

var (
	mu      sync.Mutex
	handles = map[uintptr]object{}
	pending []func()
)

// later has the next unlock run fn, once it has let go.
func later(fn func()) { pending = append(pending, fn) }

func unlock() {
	fns := pending
	pending = nil
	mu.Unlock()
	for _, fn := range fns {
		fn()
	}
}

func callerOf(step *C.ts_step) *cshim.Caller { return (*cshim.Caller)(unsafe.Pointer(step)) }

// answer runs an operation that does not block, under the lock.
func answer(step *C.ts_step, op func() error) {
	mu.Lock()
	err := op()
	unlock()
	callerOf(step).Answer(cshim.Done(err))
}

func errNull(what string) error { return lifecycle.Errorf(unix.EINVAL, "%s is NULL", what) }

func errBadHandle(h uintptr) error {
	return lifecycle.Errorf(unix.ESRCH, "handle %d is closed, or never named a Windows object", int(h))
}

// find looks up an object of the wanted kind. The caller may be nil where no thread is wanted.
func find[O object](c *caller, h uintptr) (O, error) {
	found := handles[h]
	if h == currentThread && c != nil {
		found = c.thread()
	}
	o, ok := found.(O)
	switch {
	case ok:
		return o, nil
	case found != nil:
		return o, lifecycle.Errorf(unix.ESRCH, "handle %d is of the wrong kind: it names %s", int(h), found.kind())
	}
	return o, errBadHandle(h)
}

// with answers with op's work on an object.
func with[O object](step *C.ts_step, local *C.ts_win32_locals, h uintptr, op func(O) error) {
	var c *caller
	if local != nil {
		c = &caller{callerOf(step), local}
	}
	answer(step, func() error {
		o, err := find[O](c, h)
		if err != nil {
			return err
		}
		return op(o)
	})
}

// open answers with a new handle, for the object that get returns under the lock.
func open(step *C.ts_step, out *uintptr, get func() (object, error)) {
	h := lifecycle.HoldWindowsHandle()
	answer(step, func() error {
		o, err := get()
		if err != nil {
			later(func() { lifecycle.DropWindowsHandle(h) })
			return err
		}
		handles[uintptr(h)], *out = o, uintptr(h)
		return nil
	})
}

func closeHandle(h uintptr) error {
	if h == currentProcess || h == currentThread {
		return nil
	}
	if handles[h] == nil {
		return errBadHandle(h)
	}
	delete(handles, h)
	later(func() { lifecycle.DropWindowsHandle(lifecycle.Handle(h)) })
	return nil
}

//export tsGoWin32Close
func tsGoWin32Close(step *C.ts_step, h uintptr) {
	answer(step, func() error { return closeHandle(h) })
}

//export tsGoWin32Duplicate
func tsGoWin32Duplicate(step *C.ts_step, local *C.ts_win32_locals, from, h, to uintptr, out *uintptr, closeSource bool) {
	switch {
	case from != currentProcess || (out != nil && to != currentProcess):
		callerOf(step).Answer(cshim.Done(lifecycle.Errorf(unix.ESRCH, "handles are not shared: both processes must be GetCurrentProcess()")))
	case out == nil && closeSource:
		tsGoWin32Close(step, h)
	case out == nil:
		callerOf(step).Answer(cshim.Done(errNull("the place for the handle")))
	default:
		open(step, out, func() (object, error) {
			o, err := find[object](&caller{callerOf(step), local}, h)
			if err == nil && closeSource {
				err = closeHandle(h)
			}
			return o, err
		})
	}
}
