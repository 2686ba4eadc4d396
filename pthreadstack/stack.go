// Package pthreadstack owns the memory of native thread stacks: it maps, guards, caches and trims
// it.
//
// It knows nothing of threads, and assumes that a stack is given back only once its thread is
// dead. The compatibility promise does not cover this package.
package pthreadstack

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// PageSize is the unit of every size and address here.
var PageSize = uintptr(unix.Getpagesize())

// RoundUp rounds a size up to whole pages.
func RoundUp(size uintptr) uintptr { return (size + PageSize - 1) &^ (PageSize - 1) }

// Layout gives the sizes of a stack's parts, in whole pages. From the lowest address they are:
//
//	Guard | Reserve | Usable | Overhead | one page | Signal
//
// The single page guards the signal stack wherever that costs no extra mapping.
type Layout struct {
	Guard    uintptr
	Reserve  uintptr // protected by mprotect, but inside the pthread's stack: room to recover in
	Usable   uintptr // what the thread's function can use
	Overhead uintptr // glibc's descriptor, thread-local storage and the frames before the function
	Signal   uintptr // the alternate signal stack
}

// Size is the length of the block that holds all the parts.
func (l Layout) Size() uintptr {
	return l.Guard + l.Reserve + l.Usable + l.Overhead + PageSize + l.Signal
}

// Span is a range of addresses; High is just past it.
type Span struct{ Low, High uintptr }

// Size is the length of the span.
func (s Span) Size() uintptr { return s.High - s.Low }

// Stack is a guarded block of memory for one thread.
type Stack struct {
	layout   Layout
	memory   []byte
	borrowed bool
	painted  bool // see StartMeasuring
}

// Layout returns the sizes of the stack's parts.
func (s *Stack) Layout() Layout { return s.layout }

// Block is the whole memory, guard included.
func (s *Stack) Block() Span {
	low := uintptr(unsafe.Pointer(unsafe.SliceData(s.memory)))
	return Span{low, low + uintptr(len(s.memory))}
}

// Pthread is the part to hand to pthread_attr_setstack.
func (s *Stack) Pthread() Span {
	return Span{s.Block().Low + s.layout.Guard, s.Signal().Low - PageSize}
}

// Usable is the part that the thread's function can count on.
func (s *Stack) Usable() Span {
	high := s.Pthread().High - s.layout.Overhead
	return Span{high - s.layout.Usable, high}
}

// Signal is the part to hand to sigaltstack.
func (s *Stack) Signal() Span {
	high := s.Block().High
	return Span{high - s.layout.Signal, high}
}

// Borrowed reports whether the memory is somebody else's; see Borrow.
func (s *Stack) Borrowed() bool { return s.borrowed }

func (s *Stack) bytes(span Span) []byte {
	return s.memory[span.Low-s.Block().Low:][:span.Size()]
}

func (s *Stack) guard() []byte { return s.memory[:s.layout.Guard] }

// protected is the guard and the reserve.
func (s *Stack) protected() []byte { return s.memory[:s.layout.Guard+s.layout.Reserve] }

func mapPages(size uintptr, protection int) ([]byte, error) {
	base, err := unix.MmapPtr(-1, 0, nil, size, protection,
		unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_STACK|unix.MAP_NORESERVE)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(base), size), nil
}

func unmapPages(memory []byte) error {
	return unix.MunmapPtr(unsafe.Pointer(unsafe.SliceData(memory)), uintptr(len(memory)))
}

// Borrow makes a stack of layout.Size() bytes of somebody else's memory. After an error the
// memory is as it was. The guard is always made by mprotect: a guard region would discard pages
// that the owner may have pinned or shared.
func Borrow(base unsafe.Pointer, layout Layout) (*Stack, error) {
	if uintptr(base)%PageSize != 0 {
		return nil, errors.New("the block does not start on a page")
	}
	s := &Stack{layout: layout, memory: unsafe.Slice((*byte)(base), layout.Size()), borrowed: true}
	if err := unix.Mprotect(s.protected(), unix.PROT_NONE); err != nil {
		_ = s.Unguard() // mprotect may have changed a first part of the range
		return nil, fmt.Errorf("mprotect: %w", err)
	}
	return s, nil
}

// Unguard makes all of a borrowed stack writable again, for its owner.
func (s *Stack) Unguard() error {
	return unix.Mprotect(s.memory[:len(s.protected())+len(s.foreignGuard())], unix.PROT_READ|unix.PROT_WRITE)
}

// Wipe zeroes everything that a thread can have written, after Unguard.
func (s *Stack) Wipe() { clear(s.memory[s.layout.Guard:]) }
