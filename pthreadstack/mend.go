package pthreadstack

import "golang.org/x/sys/unix"

// A JVM protects a few pages at the end of the stack of a thread that attaches to it, and leaves
// them protected when the thread detaches. This bounds what such a runtime is taken to have used.
const foreignGuardPages = 16

// foreignGuard is where another runtime may have left a guard. It begins where protected ends.
func (s *Stack) foreignGuard() []byte {
	return s.bytes(s.Usable())[:min(s.layout.Usable, foreignGuardPages*PageSize)]
}

// mend makes the whole stack usable again for its next thread, and reports whether it could.
func (c *Cache) mend(s *Stack) bool {
	protection := unix.PROT_READ | unix.PROT_WRITE
	if c.Executable {
		protection |= unix.PROT_EXEC
	}
	return unix.Mprotect(s.foreignGuard(), protection) == nil
}
