package thread

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/cshim"
	"github.com/threadshim/threadshim/internal/lifecycle"
)

// Options describes a thread. A zero field takes its value from the group's defaults, and
// otherwise means the default given here.
type Options struct {
	// Name is at most 255 bytes. ps, top and gdb show the first 15.
	Name string
	// StackSize is the bytes that C code can use, from 32 KiB (less is raised) to 64 GiB. The default
	// is the environment's THREADSHIM_STACK_SIZE, else the stack size of a default pthread. Go code
	// keeps running on a goroutine stack.
	StackSize int
	// GuardSize is the bytes below the stack that fault when touched. The default is 64 KiB.
	GuardSize int
	// Locale is the C locale of this thread alone, such as "de_DE.UTF-8". By default the thread
	// follows the global locale.
	Locale string
	// Group is the thread's group. The default is the caller's current one.
	Group Group
	// Allocator provides the stack. By default the library maps it.
	Allocator *Allocator

	// A shutdown waits for a Foreground thread, and only asks a Background one to stop. Threads of
	// Run and Start are in the foreground by default, and those of NewPool and Attach are not.
	Background, Foreground bool
	// Suspended holds the function back until Thread.Resume. Only Start takes it.
	Suspended bool
	// CatchOverflow turns an overflow of the C stack into ErrStackOverflow, where that is safe. The
	// C frames that are abandoned leak their memory and keep their locks.
	CatchOverflow bool
	// MeasureStack keeps the thread's peak stack use, for Info.StackPeak and Report.
	MeasureStack bool
	// ScrubStack leaves nothing of the C stack's contents in the process once the thread has ended.
	ScrubStack bool
}

// Allocator holds the C functions and the context of a thread_stack_allocator, whose rules
// threadshim.h gives. The context must not be Go memory.
type Allocator struct{ Allocate, Free, Context unsafe.Pointer }

func (o *Options) convert() (lifecycle.Options, error) {
	if o.StackSize < 0 || o.GuardSize < 0 {
		return lifecycle.Options{}, invalid("StackSize and GuardSize cannot be negative")
	}
	options := lifecycle.Options{
		Name: o.Name, StackSize: uintptr(o.StackSize), GuardSize: uintptr(o.GuardSize), Group: lifecycle.Handle(o.Group),
		Flags: flag(o.Background, lifecycle.Background) | flag(o.Foreground, lifecycle.Foreground) |
			flag(o.Suspended, lifecycle.Suspended) | flag(o.CatchOverflow, lifecycle.CatchOverflow) |
			flag(o.MeasureStack, lifecycle.MeasureStack) | flag(o.ScrubStack, lifecycle.ScrubStack),
	}
	if o.Locale != "" {
		options.Locale = new(o.Locale)
	}
	if a := o.Allocator; a != nil {
		options.Allocator = &cshim.Allocator{AllocateFn: uintptr(a.Allocate), FreeFn: uintptr(a.Free), Context: uintptr(a.Context)}
	}
	return options, nil
}

func flag(set bool, f lifecycle.Flags) lifecycle.Flags {
	if set {
		return f
	}
	return 0
}

func invalid(why string) error { return lifecycle.Errorf(unix.EINVAL, "%s", why) }
