// Package cshim owns the C that cannot be Go: pthread_create, the trampoline, the exit funnel and
// the waits. It offers them as Go-typed wrappers and holds no policy.
//
// It calls upward only through Hooks and the functions that a Step carries. Its callers see to it
// that a Thread is not used after Free. The compatibility promise does not cover this package.
package cshim

// #cgo CFLAGS: -I${SRCDIR}/../include -I${SRCDIR}/../internal/abi -D_GNU_SOURCE -fvisibility=hidden
// #include "ts_step.h"
import "C"

import (
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	_ "github.com/threadshim/threadshim/include"      // for its headers
	_ "github.com/threadshim/threadshim/internal/abi" // for its headers
)

// Hooks are the operations that C starts of its own accord. Set them during initialisation.
var Hooks struct {
	// DetachAll runs in the exit funnel of a thread that is still attached somewhere.
	DetachAll Body
	// Failed runs last in the exit funnel of a created thread, after SetFailed.
	Failed Body
	// MainExits runs when the main thread calls thread_exit or thread_fail. C then calls exit.
	MainExits func(c *Caller, failed bool) Step
	// ProcessExits runs inside exit, after ReportAtExit.
	ProcessExits Body
	// LaneSpawned ends a create that began in a lane, given the error of pthread_create.
	LaneSpawned func(handle uint64, err error) error
	// LaneJoined goes on with a join that began in a lane, given the reply to its Join.
	LaneJoined func(c *Caller, handle uint64, joined Reply, result *uintptr) Step
}

func (b Body) answer(step *C.ts_step) { (*Caller)(step).Answer(b((*Caller)(step))) }

//export tsGoDetachAll
func tsGoDetachAll(step *C.ts_step) { Hooks.DetachAll.answer(step) }

//export tsGoFailed
func tsGoFailed(step *C.ts_step) { Hooks.Failed.answer(step) }

//export tsGoMainExits
func tsGoMainExits(step *C.ts_step, failed bool) {
	(*Caller)(step).Answer(Hooks.MainExits((*Caller)(step), failed))
}

//export tsGoProcessExits
func tsGoProcessExits(step *C.ts_step) { Hooks.ProcessExits.answer(step) }

// ReportAtExit has exit call Hooks.ProcessExits. Otherwise it does not enter Go.
func ReportAtExit() { atomic.StoreUint32(word(&C.ts_report_at_exit), 1) }

// StackRemaining returns the bytes left on the calling thread's C stack.
func StackRemaining() uintptr { return uintptr(C.ts_stack_remaining()) }

//export tsGoBind
func tsGoBind() {}

// Host is what a new stack has to allow for in this process.
type Host struct {
	Overhead         uintptr // what glibc and the trampoline take from the top of a stack
	MinimumStack     uintptr // the least that pthread_create accepts, Overhead included
	SignalFrame      uintptr // what the kernel pushes for a signal
	ExecutableStacks bool
	UnderValgrind    bool
}

// StartReaper runs an endless operation on a plain pthread that takes no signals. That thread also
// measures the overhead, because no public interface tells the size of glibc's static TLS.
func StartReaper(body Body) (Host, error) {
	host := C.ts_host_survey()
	ticket := body.ticket()
	var used C.size_t
	if code := C.ts_reaper_start(C.uintptr_t(ticket), host.tls_size+C.ts_default_stack_size(), &used); code != 0 {
		ticket.redeem()
		return Host{}, unix.Errno(code)
	}
	const trampolineFrames = 2048
	overhead := uintptr(used+host.tls_alignment) + trampolineFrames
	return Host{
		Overhead:         overhead,
		MinimumStack:     max(uintptr(host.minimum_stack), overhead+uintptr(C.ts_checkers_minimum_stack())),
		SignalFrame:      uintptr(host.minimum_signal_stack),
		ExecutableStacks: bool(host.executable_stacks),
		UnderValgrind:    bool(C.ts_under_valgrind()),
	}, nil
}

// RingReaper ends the reaper's current or next Park.
func RingReaper() { C.ts_reaper_ring() }

// ReaperAsleep returns what SetReaperAsleep last said.
func ReaperAsleep() bool { return atomic.LoadUint32(word(&C.ts_reaper.asleep)) != 0 }

// SetReaperAsleep says whether every thread that finishes must ring the reaper, or only a watched
// one. A thread that finishes meanwhile either sees the change or shows in the next TakeFinished.
func SetReaperAsleep(asleep bool) { atomic.StoreUint32(word(&C.ts_reaper.asleep), bit(asleep)) }

// DefaultStackSize is the stack size of a pthread made with default attributes.
func DefaultStackSize() uintptr { return uintptr(C.ts_default_stack_size()) }

// Recycle tells memory checkers that a dead thread's stack is ordinary memory again.
func Recycle(low, size uintptr) { C.ts_checkers_recycle(C.uintptr_t(low), C.size_t(size)) }

// Pointer turns the address of C memory into a pointer.
func Pointer(address uintptr) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&address)) }

func word(w *C.uint32_t) *uint32 { return (*uint32)(w) }

func bit(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}

func chars(text string) *C.char { return (*C.char)(unsafe.Pointer(unsafe.StringData(text))) }
