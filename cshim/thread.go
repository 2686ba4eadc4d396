package cshim

// #include "ts_step.h"
import "C"

import (
	"iter"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/crtstate"
)

// Thread is the C half of a managed thread.
type Thread C.ts_thread

func (t *Thread) c() *C.ts_thread { return (*C.ts_thread)(t) }

// MaxName is the longest name that a thread can have, in bytes.
const MaxName = len(Thread{}.name) - 1

// Outcome is how a thread ended, with the values of enum thread_outcome.
type Outcome uint32

// The outcomes.
const (
	NoOutcome  Outcome = C.THREAD_OUTCOME_NONE
	Returned   Outcome = C.THREAD_OUTCOME_RETURNED
	Exited     Outcome = C.THREAD_OUTCOME_EXITED
	Cancelled  Outcome = C.THREAD_OUTCOME_CANCELLED
	Failed     Outcome = C.THREAD_OUTCOME_FAILED
	Overflowed Outcome = C.THREAD_OUTCOME_OVERFLOWED
)

// Work is what a thread runs: the callback, or else Body.
type Work struct {
	Callback
	ReturnsInt bool // the callback is an int (void *)
	Body       Body
}

// Memory says where the parts of a thread's stack lie. Each high address is just past its part.
type Memory struct {
	GuardLow              uintptr
	Base                  uintptr // the pthread's stack goes from here to StackHigh
	StackLow, StackHigh   uintptr
	SignalLow, SignalHigh uintptr
}

// Launch is all that a new thread starts with.
type Launch struct {
	Handle         uint64
	Name           string
	Work           Work
	Memory         Memory
	Locale         crtstate.Locale
	Suspended      bool
	SignalMask     uint64
	OnStart, OnEnd Callback // hooks that the thread runs around its work
}

// New prepares a thread and its C-runtime state, or returns nil if there is no memory. The thread
// takes the locale over only if it could be made.
func New(l *Launch) *Thread {
	t := (*Thread)(C.ts_thread_new())
	if t == nil {
		return nil
	}
	state := crtstate.New(l.Locale)
	if state == nil {
		C.ts_thread_free(t.c())
		return nil
	}
	t.handle, t.state = C.thread_handle(l.Handle), (*C.ts_state)(unsafe.Pointer(state))
	t.fn, t.arg = C.uintptr_t(l.Work.Fn), C.uintptr_t(l.Work.Arg)
	if l.Work.Body != nil {
		t.fn, t.arg = C.uintptr_t(uintptr(C.ts_serve)), C.uintptr_t(l.Work.Body.ticket())
	}
	t.returns_int, t.signal_mask = C.bool(l.Work.ReturnsInt), C.uint64_t(l.SignalMask)
	t.on_start, t.on_start_arg = C.uintptr_t(l.OnStart.Fn), C.uintptr_t(l.OnStart.Arg)
	t.on_end, t.on_end_arg = C.uintptr_t(l.OnEnd.Fn), C.uintptr_t(l.OnEnd.Arg)
	t.layOut(l.Memory)
	if l.Suspended {
		t.gate = C.TS_GATE_SHUT
	}
	t.name[copy(t.name[:MaxName], unsafe.Slice(chars(l.Name), len(l.Name)))] = 0
	return t
}

func (t *Thread) layOut(m Memory) {
	t.guard_low, t.base = C.uintptr_t(m.GuardLow), C.uintptr_t(m.Base)
	t.stack_low, t.stack_high = C.uintptr_t(m.StackLow), C.uintptr_t(m.StackHigh)
	t.signal_low, t.signal_high = C.uintptr_t(m.SignalLow), C.uintptr_t(m.SignalHigh)
}

// Spawn starts the pthread.
func (t *Thread) Spawn() error {
	if code := C.ts_spawn(t.c()); code != 0 {
		return unix.Errno(code)
	}
	return nil
}

// Free frees a created thread and its state, once it is dead or if it never started.
func (t *Thread) Free() {
	if uintptr(t.fn) == uintptr(C.ts_serve) && t.arg != 0 {
		ticket(t.arg).redeem() // the body never ran
	}
	t.State().Free()
	C.ts_thread_free(t.c())
}

// Adopt gives the calling thread a C half and state, or returns nil if there is no memory.
func Adopt(handle uint64, name string) *Thread {
	return (*Thread)(C.ts_adopt(C.thread_handle(handle), chars(name), C.size_t(len(name))))
}

// Disown undoes Adopt on the calling thread.
func Disown() { C.ts_disown() }

// SetScopes tells the exit funnel how many attaches it would have to undo.
func (t *Thread) SetScopes(n int) { t.scopes = C.uint32_t(n) }

// HasEndings reports whether the calling thread has at-exit callbacks or data.
func (t *Thread) HasEndings() bool { return t.endings != nil }

// SetFailed says whether the calling thread's exit funnel must call Hooks.Failed.
func (t *Thread) SetFailed(failed bool) { t.failed = C.bool(failed) }

// Failed reports whether the calling thread was marked as failed, by SetFailed or by C.
func (t *Thread) Failed() bool { return bool(t.failed) }

// SetStop says whether a stop is requested, and ends the thread's sleep if so.
func (t *Thread) SetStop(stop bool) {
	if atomic.SwapUint32(word(&t.stop), bit(stop)) == 0 && stop {
		wake(word(&t.stop))
	}
}

// Signal is pthread_kill, for a thread that has been spawned and not yet joined.
func (t *Thread) Signal(signal int) unix.Errno {
	return unix.Errno(C.pthread_kill(t.id, C.int(signal)))
}

// FirstFrame returns where the function's own use of the stack begins, or 0 before it runs.
func (t *Thread) FirstFrame() uintptr {
	return atomic.LoadUintptr((*uintptr)(unsafe.Pointer(&t.first_frame)))
}

// ReserveOpen reports whether a dead thread left its overflow reserve unprotected.
func (t *Thread) ReserveOpen() bool { return bool(t.overflow.reserve_open) }

// Self returns the thread that the calling goroutine runs on, or nil if that is not managed.
func Self() *Thread { return (*Thread)(C.ts_self()) }

// Handle returns the handle that the thread was made with.
func (t *Thread) Handle() uint64 { return uint64(t.handle) }

// Name returns the name that the thread was made with.
func (t *Thread) Name() string { return C.GoString(&t.name[0]) }

// State returns the thread's C-runtime state.
func (t *Thread) State() *crtstate.Block { return (*crtstate.Block)(unsafe.Pointer(t.state)) }

// IDs returns the thread's pthread_t and kernel id.
func (t *Thread) IDs() (pthread uint64, tid int32) {
	return atomic.LoadUint64((*uint64)(&t.id)), atomic.LoadInt32((*int32)(&t.tid))
}

// Stack returns the bounds of the usable stack.
func (t *Thread) Stack() (low, high uintptr) { return uintptr(t.stack_low), uintptr(t.stack_high) }

// Resume lets a suspended thread run its function.
func (t *Thread) Resume() { t.openGate(C.TS_GATE_OPEN) }

// Drop makes a suspended thread end as cancelled, without running its function.
func (t *Thread) Drop() { t.openGate(C.TS_GATE_DROPPED) }

func (t *Thread) openGate(how uint32) {
	atomic.StoreUint32(word(&t.gate), how)
	wake(word(&t.gate))
}

// Watch makes the thread ring the reaper when it finishes.
func (t *Thread) Watch() {
	if atomic.OrUint32(word(&t.phase), C.TS_WATCHED) == C.TS_FINISHED {
		RingReaper()
	}
}

// Watched reports whether Watch was called.
func (t *Thread) Watched() bool { return atomic.LoadUint32(word(&t.phase))&C.TS_WATCHED != 0 }

// TryJoin reports whether the thread is dead. It must not be called again after that.
func (t *Thread) TryJoin() bool { return bool(C.ts_try_join(t.c())) }

// Outcome returns how a dead thread ended, and its result.
func (t *Thread) Outcome() (Outcome, uintptr) { return Outcome(t.outcome), uintptr(t.result) }

// TakeFinished yields the threads that went through the exit funnel since the last call. A thread
// must have been yielded, if it ever will be, before it is freed: call this once it is dead.
func TakeFinished() iter.Seq[*Thread] {
	return func(yield func(*Thread) bool) {
		head := (*uintptr)(unsafe.Pointer(&C.ts_finished))
		if atomic.LoadUintptr(head) == 0 {
			return
		}
		t := (*Thread)(Pointer(atomic.SwapUintptr(head, 0)))
		for t != nil && yield(t) {
			t = (*Thread)(t.next_finished)
		}
	}
}
