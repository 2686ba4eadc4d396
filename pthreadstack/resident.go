package pthreadstack

import (
	"iter"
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
