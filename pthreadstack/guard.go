package pthreadstack

import (
	"errors"
	"fmt"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Mapper makes guarded stacks. Set its fields before the first use.
type Mapper struct {
	// Executable is for hosts that run code on their stacks, as GCC's nested functions do.
	Executable bool
	// NoGuardRegions forces mprotect, for tools that cannot see the kernel's guard regions.
	NoGuardRegions bool

	regionsProved atomic.Bool
}

// Map returns a new stack.
func (c *Cache) Map(layout Layout) (*Stack, error) {
	protection := unix.PROT_READ | unix.PROT_WRITE
	if c.Executable {
		protection |= unix.PROT_EXEC
	}
	memory, err := mapPages(layout.Size(), protection)
	if err != nil {
		limits := "`ulimit -v` and vm.max_map_count"
		if errors.Is(err, unix.EAGAIN) {
			limits = "the limit on locked memory, `ulimit -l`"
		}
		return nil, fmt.Errorf("cannot map a stack of %d bytes (see %s): mmap: %w", layout.Usable, limits, err)
	}
	s := &Stack{layout: layout, memory: memory}
	// One touch of a huge page would cost 2 MiB. Kernels without huge pages refuse the advice.
	_ = unix.Madvise(memory, unix.MADV_NOHUGEPAGE)

	if c.installRegion(s.guard()) {
		c.installRegion(s.bytes(Span{s.Pthread().High, s.Signal().Low}))
		if layout.Reserve == 0 {
			return s, nil
		}
	}
	if err := unix.Mprotect(s.protected(), unix.PROT_NONE); err != nil {
		c.Discard(s) // munmap can fail for the same reason
		return nil, fmt.Errorf("cannot guard a stack (see vm.max_map_count): mprotect: %w", err)
	}
	return s, nil
}

// maxRegion bounds the page tables that one guard region may fill.
const maxRegion = 2 << 20

// installRegion makes a guard that does not split the mapping (Linux 6.13). The kernel refuses
// that on locked memory, and an emulator may report success and do nothing, so success counts only
// once a region has been seen to fault.
func (m *Mapper) installRegion(pages []byte) bool {
	if m.NoGuardRegions || len(pages) > maxRegion || unix.Madvise(pages, unix.MADV_GUARD_INSTALL) != nil {
		return false
	}
	if !m.regionsProved.Load() && faults(&pages[0]) {
		m.regionsProved.Store(true)
	}
	return m.regionsProved.Load()
}

// faults reports whether the kernel cannot read at the address. rt_sigprocmask reads its argument
// before it rejects the unknown operation, so this needs no descriptor and changes nothing.
func faults(address *byte) bool {
	const unknownOperation, sigsetSize = ^uintptr(0), 8
	_, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGPROCMASK, unknownOperation,
		uintptr(unsafe.Pointer(address)), 0, sigsetSize, 0, 0)
	return errno == unix.EFAULT
}
