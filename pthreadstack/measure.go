package pthreadstack

import (
	"iter"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// residentPages yields the address of each page of the span that is in memory, lowest first. A
// page that the kernel will not tell about counts as resident.
func residentPages(span Span) iter.Seq[uintptr] {
	return func(yield func(uintptr) bool) {
		var states [4096]byte
		for low := span.Low; low < span.High; low += uintptr(len(states)) * PageSize {
			pages := min(uintptr(len(states)), (span.High-low)/PageSize)
			_, _, errno := unix.Syscall(unix.SYS_MINCORE, low, pages*PageSize, uintptr(unsafe.Pointer(&states)))
			for i, state := range states[:pages] {
				if (errno != 0 || state&1 != 0) && !yield(low+uintptr(i)*PageSize) {
					return
				}
			}
		}
	}
}

// resident returns how many bytes of the stack are in memory.
func (s *Stack) resident() (size uintptr) {
	for range residentPages(Span{s.Pthread().Low, s.Block().High}) {
		size += PageSize
	}
	return size
}

const paint = 0xa5

// frames is where a thread's frames can lie.
func (s *Stack) frames() Span { return Span{s.Usable().Low, s.Pthread().High} }

// StartMeasuring makes Deepest exact for the next thread. It drops the stack's pages, so that the
// resident ones are those touched since. Borrowed and locked memory is painted instead.
func (s *Stack) StartMeasuring() {
	frames := s.bytes(s.frames())
	s.painted = s.borrowed || unix.Madvise(frames, unix.MADV_DONTNEED) != nil
	if s.painted {
		for i := range frames {
			frames[i] = paint
		}
	}
}

// Deepest returns the lowest address that a thread has touched, to a page. Without StartMeasuring
// that may have been an earlier thread.
func (s *Stack) Deepest() uintptr {
	frames := s.frames()
	if s.painted {
		touched := slices.IndexFunc(s.bytes(frames), func(b byte) bool { return b != paint })
		if touched < 0 {
			return frames.High
		}
		return frames.Low + uintptr(touched)
	}
	for page := range residentPages(frames) {
		return page
	}
	return frames.High
}
