package cshim

// #include "ts_step.h"
import "C"

import (
	"errors"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/crtstate"
)

// Caller is a thread that has called in from C. It is valid until its operation is done.
type Caller C.ts_step

// Self returns the caller's thread, or nil if it is neither created nor attached.
func (c *Caller) Self() *Thread { return (*Thread)(c.local.self) }

// SignalMask returns the caller's own mask. While it is in Go, more is blocked.
func (c *Caller) SignalMask() uint64 { return uint64(c.signal_mask) }

// HostSignals is the mask of a thread that takes none of the host's signals.
const HostSignals uint64 = C.TS_HOST_SIGNALS

// Abandoned reports whether the caller was cancelled or exited in a step so far.
func (c *Caller) Abandoned() bool { return bool(c.abandoned) }

// Bell returns what ends the caller's Park.
func (c *Caller) Bell() *Bell { return (*Bell)(&c.local.bell) }

// Step is something for the caller to do in C, with no Go frame beneath it, and the Go function
// that goes on afterwards. ts_step.h tells why.
type Step struct {
	kind     C.uint32_t
	err      error
	fn       uintptr
	args     [3]uintptr
	deadline Deadline
	then     Then
}

// Then continues an operation once a step has been taken. It is called exactly once.
type Then func(Reply) Step

// Reply is what came of a step.
type Reply struct {
	Value uintptr
	// Abandoned means that the thread was cancelled or exited, in this step or an earlier one. The
	// operation should give back what it holds and be done.
	Abandoned bool
	caller    *Caller
}

// Body is an operation that is all that a thread does.
type Body func(*Caller) Step

func (b Body) ticket() ticket { return issue(func(r Reply) Step { return b(r.caller) }) }

// Done ends the operation. The status is the unix.Errno that err wraps, and the error's text
// becomes the caller's last error.
func Done(err error) Step { return Step{kind: C.TS_DONE, err: err} }

// Park blocks until the caller's bell rings or the deadline passes. It is a cancellation point.
func Park(deadline Deadline, then Then) Step {
	return Step{kind: C.TS_PARK, deadline: deadline, then: then}
}

// Join blocks until the thread is dead, and replies 1. It replies 0 at once if the thread has made
// itself unjoinable. It is a cancellation point. Only one Join or TryJoin may run at a time.
func Join(t *Thread, then Then) Step {
	return Step{kind: C.TS_JOIN, args: [3]uintptr{uintptr(unsafe.Pointer(t))}, then: then}
}

// Allocator is a user's thread_stack_allocator.
type Allocator struct{ AllocateFn, FreeFn, Context uintptr }

// Allocate replies with the address of a new block, or 0.
func (a *Allocator) Allocate(size, alignment uintptr, then Then) Step {
	return Step{kind: C.TS_ALLOCATE, fn: a.AllocateFn, args: [3]uintptr{a.Context, size, alignment}, then: then}
}

// Free gives a block back.
func (a *Allocator) Free(base, size uintptr, then Then) Step {
	return Step{kind: C.TS_FREE, fn: a.FreeFn, args: [3]uintptr{a.Context, base, size}, then: then}
}

// Hook calls a void (void *).
func Hook(cb Callback, then Then) Step { return cb.step(C.TS_HOOK, 0, then) }

// Notify calls a void (void *, int).
func Notify(cb Callback, code int, then Then) Step { return cb.step(C.TS_NOTIFY, uintptr(code), then) }

// Call runs a void *(void *) with fresh C-runtime state, and replies with its result. The caller
// must be a created thread.
func Call(cb Callback, then Then) Step { return cb.step(C.TS_CALL, 0, then) }

// Finalize is Call for a void (void *).
func Finalize(cb Callback, then Then) Step { return cb.step(C.TS_FINALIZE, 0, then) }

func (cb Callback) step(kind C.uint32_t, second uintptr, then Then) Step {
	return Step{kind: kind, fn: cb.Fn, args: [3]uintptr{cb.Arg, second}, then: then}
}

// RunEndings runs the at-exit callbacks of the caller, which must be managed.
func RunEndings(then Then) Step { return Step{kind: C.TS_ENDINGS, then: then} }

// Exit calls exit.
func Exit(code int) Step {
	return Step{kind: C.TS_EXIT, args: [3]uintptr{uintptr(code)}, then: func(Reply) Step { return Done(nil) }}
}

// Operate runs an operation for a goroutine, which takes the steps on its own thread, and returns
// the error that the operation was done with.
func Operate(body Body) error {
	op := &goOperation{}
	ticket := issue(op.follow(func(r Reply) Step { return body(r.caller) }))
	if code := C.ts_operate(C.uintptr_t(ticket)); code != 0 && !op.began {
		ticket.redeem()
		return unix.Errno(code)
	}
	return op.err
}

type goOperation struct {
	began bool
	err   error
}

// follow keeps an operation's error for Go, where Answer would hand it to C.
func (op *goOperation) follow(then Then) Then {
	return func(r Reply) Step {
		op.began = true
		step := then(r)
		if step.kind == C.TS_DONE {
			op.err, step.err = step.err, nil
		} else {
			step.then = op.follow(step.then)
		}
		return step
	}
}

// Answer hands the step to C. Every Go function that TS_GO starts ends with it.
func (c *Caller) Answer(s Step) {
	c.kind = s.kind
	if s.kind == C.TS_DONE {
		c.status = 0
		if s.err != nil {
			code := unix.EINVAL
			errors.As(s.err, &code)
			c.status = C.int32_t(code)
			crtstate.SetLastError(s.err.Error())
		}
		return
	}
	c.fn, c.deadline = C.uintptr_t(s.fn), C.int64_t(s.deadline)
	for i, arg := range s.args {
		c.args[i] = C.uintptr_t(arg)
	}
	c.ticket = C.uintptr_t(issue(s.then))
}

//export tsGoContinue
func tsGoContinue(step *C.ts_step) {
	c, then := (*Caller)(step), ticket(step.ticket).redeem()
	c.Answer(then(Reply{Value: uintptr(step.value), Abandoned: bool(step.abandoned), caller: c}))
}

// Bell is the futex on which a thread parks.
type Bell uint32

// Reset makes the next Park block.
func (b *Bell) Reset() { atomic.StoreUint32((*uint32)(b), 0) }

// Set makes Park return, once Wake has followed. The thread must still be in its operation.
func (b *Bell) Set() { atomic.StoreUint32((*uint32)(b), 1) }

// Rung reports whether Set was called since Reset.
func (b *Bell) Rung() bool { return atomic.LoadUint32((*uint32)(b)) != 0 }

// Wake wakes the thread after Set. It touches no memory, so the thread may be gone by now.
func (b *Bell) Wake() { wake((*uint32)(b)) }

func wake(futex *uint32) {
	const wakePrivate = 129
	_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(futex)), wakePrivate, 1)
}

// Deadline is a reading of the monotonic clock, or Forever.
type Deadline time.Duration

// Forever is the deadline that never passes.
const Forever Deadline = C.TS_NO_DEADLINE

// Now reads the monotonic clock. It asks C, because times taken there are compared with it.
func Now() time.Duration { return time.Duration(C.ts_now()) }

// After returns the deadline that lies the given time ahead.
func After(d time.Duration) Deadline { return Deadline(Now() + d) }

// Passed reports whether the deadline has come.
func (d Deadline) Passed() bool { return d != Forever && After(0) >= d }

// Earlier returns whichever deadline comes first.
func (d Deadline) Earlier(other Deadline) Deadline {
	if d == Forever || (other != Forever && other < d) {
		return other
	}
	return d
}
