package win32

// #include "win32.h"
import "C"

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/cshim"
	"github.com/threadshim/threadshim/internal/lifecycle"
)

// thread is a thread that this package created, or any other from when it first matters here.
type thread struct {
	queue
	key     uint64           // its place in running
	managed lifecycle.Handle // 0 unless this package created it
	id      C.DWORD

	suspends       C.DWORD
	watched, ended bool
	exitCode       C.DWORD
	mutexes        map[*mutex]struct{} // that it owns

	priority    C.int
	description []C.wchar_t
}

// running holds the threads that have not ended. A created one's key is its managed handle, and
// the keys of the others count down from the top.
var (
	running     = map[uint64]*thread{}
	lastHostKey uint64
)

func (*thread) kind() string         { return "a thread" }
func (t *thread) ready(*thread) bool { return t.ended }
func (*thread) take(*thread) bool    { return false }
func (*thread) giveBack(bool)        {}

// watch makes the thread's end known at once, rather than on the reaper's next round.
func (t *thread) watch() {
	if !t.watched && !t.ended && t.managed != 0 {
		t.watched = true
		later(func() { lifecycle.Watch(t.managed) })
	}
}

func (t *thread) end(code C.DWORD) {
	t.ended, t.exitCode, t.suspends = true, code, 0
	delete(running, t.key)
	t.abandonMutexes()
	offer(t)
}

// caller is a thread in an operation of this package. Its methods need the lock.
type caller struct {
	*cshim.Caller
	local *C.ts_win32_locals
}

func (c *caller) thread() *thread {
	if c.local.key == 0 && c.Self() != nil && running[c.Self().Handle()] != nil {
		c.local.key = C.uint64_t(c.Self().Handle())
	}
	if c.local.key == 0 {
		lastHostKey--
		running[lastHostKey] = &thread{key: lastHostKey, id: C.DWORD(unix.Gettid())}
		c.local.key, c.local.tell_go = C.uint64_t(lastHostKey), true
	}
	return running[uint64(c.local.key)]
}

// owner is thread, for one that may come to own a mutex.
func (c *caller) owner() *thread {
	c.local.tell_go = true
	return c.thread()
}

// tsGoWin32Ending runs among a thread's destructors. That is as close to its end as we can get to
// a thread that another will join.
//
//export tsGoWin32Ending
func tsGoWin32Ending(step *C.ts_step, local *C.ts_win32_locals) {
	answer(step, func() error {
		if t := running[uint64(local.key)]; t.managed == 0 {
			t.end(0)
		} else {
			t.abandonMutexes()
		}
		local.key, local.tell_go = 0, false
		return nil
	})
}

func roundUp(size, unit uintptr) uintptr { return (size + unit - 1) / unit * unit }

// stackFor gives a size the meaning that it has on Windows, where the default is the linker's.
func stackFor(c *cshim.Caller, size uintptr, reservation bool) (uintptr, error) {
	const granule, megabyte = 64 << 10, 1 << 20
	switch {
	case size > lifecycle.MaxSize:
		return size, nil // for lifecycle to refuse
	case reservation && size > 0:
		return roundUp(size, granule), nil
	}
	standard, err := lifecycle.StackSizeFor(c)
	return max(roundUp(size, megabyte), standard, megabyte), err
}

//export tsGoWin32Create
func tsGoWin32Create(step *C.ts_step, start *C.ts_win32_start, stackSize uintptr, flags C.DWORD, id *C.DWORD, origin uintptr, out *uintptr) {
	c := callerOf(step)
	stackSize, err := stackFor(c, stackSize, flags&C.STACK_SIZE_PARAM_IS_A_RESERVATION != 0)
	if unknown := flags &^ (C.CREATE_SUSPENDED | C.STACK_SIZE_PARAM_IS_A_RESERVATION); unknown != 0 {
		err = lifecycle.Errorf(unix.EINVAL, "unknown flags %#x", unknown)
	} else if start.fn == 0 {
		err = errNull("the thread's function")
	}
	if err != nil {
		c.Answer(cshim.Done(err))
		return
	}
	// Every thread starts suspended, so that its id and its object are there before it runs.
	spec := lifecycle.Spec{
		Options: lifecycle.Options{Flags: lifecycle.Suspended, StackSize: stackSize},
		Work:    cshim.Work{Callback: cshim.Callback{Fn: uintptr(C.ts_win32_run), Arg: uintptr(unsafe.Pointer(start))}},
		Origin:  origin, FailureIsFatal: true,
	}
	t := &thread{}
	if flags&C.CREATE_SUSPENDED != 0 {
		t.suspends = 1
	}
	c.Answer(lifecycle.CreateThen(c, spec, &t.managed, func(err error) cshim.Step {
		if err == nil {
			t.launch(start, id, out)
		}
		return cshim.Done(err)
	}))
}

// launch takes over a suspended thread and its start. It is called without the lock.
func (t *thread) launch(start *C.ts_win32_start, id *C.DWORD, out *uintptr) {
	info, _ := lifecycle.GetInfo(t.managed) // the handle is still ours
	t.key, t.id = uint64(t.managed), C.DWORD(info.TID)
	h := uintptr(lifecycle.HoldWindowsHandle())
	if *out = h; id != nil {
		*id = t.id
	}
	resume, closes := t.suspends == 0, bool(start.from_begin)
	mu.Lock()
	running[t.key], handles[h] = t, t
	unlock()

	lifecycle.ReleaseAndFollow(t.managed, func(outcome cshim.Outcome, result uintptr) {
		if start.module == nil {
			C.ts_win32_start_free(start)
		} else { // the thread never ran, and unloading may block
			go func() { C.ts_win32_start_free(start) }()
		}
		if outcome == cshim.Cancelled {
			result = C.ERROR_OPERATION_ABORTED
		}
		mu.Lock()
		defer unlock()
		if closes {
			_ = closeHandle(h) // the user may have closed it
		}
		t.end(C.DWORD(result))
	})
	if resume {
		t.resume()
	}
}

// resume is called without the lock. It fails only if a shutdown has dropped the thread.
func (t *thread) resume() { _ = lifecycle.Resume(t.managed) }

//export tsGoWin32Suspend
func tsGoWin32Suspend(step *C.ts_step, local *C.ts_win32_locals, h uintptr, change C.int, earlier *C.DWORD) {
	with(step, local, h, func(t *thread) error {
		switch {
		case change > 0 && t.suspends == 0:
			return lifecycle.Errorf(unix.ENOTSUP, "a thread that has run cannot be suspended: it may hold a lock of libc's")
		case change > 0 && t.suspends == C.MAXIMUM_SUSPEND_COUNT:
			return lifecycle.Errorf(unix.EINVAL, "the thread is already suspended %d times", t.suspends)
		}
		if *earlier = t.suspends; t.suspends > 0 {
			if t.suspends += C.DWORD(change); t.suspends == 0 {
				later(t.resume)
			}
		}
		return nil
	})
}

//export tsGoWin32ExitCode
func tsGoWin32ExitCode(step *C.ts_step, local *C.ts_win32_locals, h uintptr, code *C.DWORD) {
	with(step, local, h, func(t *thread) error {
		switch {
		case code == nil:
			return errNull("the place for the exit code")
		case t.ended:
			*code = t.exitCode
		default:
			*code = C.STILL_ACTIVE
			t.watch()
		}
		return nil
	})
}

//export tsGoWin32ThreadID
func tsGoWin32ThreadID(step *C.ts_step, local *C.ts_win32_locals, h uintptr, id *C.DWORD) {
	with(step, local, h, func(t *thread) error {
		*id = t.id
		return nil
	})
}
