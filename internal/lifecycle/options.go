package lifecycle

import (
	"cmp"
	"errors"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/crtstate"
	"github.com/threadshim/threadshim/cshim"
	"github.com/threadshim/threadshim/pthreadstack"
)

// Flags has the values of enum thread_flag.
type Flags uint32

// The flags.
const (
	AutoRelease   Flags = 1
	Background    Flags = 2
	Foreground    Flags = 4
	Suspended     Flags = 8
	CatchOverflow Flags = 16
	MeasureStack  Flags = 32
	ScrubStack    Flags = 64

	knownFlags  = AutoRelease | Background | Foreground | Suspended | CatchOverflow | MeasureStack | ScrubStack
	attachFlags = Background | Foreground
)

// Limits and defaults, in bytes.
const (
	MaxName = cshim.MaxName
	MaxSize = 64 << 30

	minStack     = 32 << 10 // the unwinder and lazy binding alone need about a third of this
	defaultGuard = 64 << 10
	signalStack  = 128 << 10 // a host's handlers run here too: Go gives them all SA_ONSTACK
)

// Options is thread_options. A zero field means the default.
type Options struct {
	Flags     Flags
	Name      string
	StackSize uintptr
	GuardSize uintptr
	Locale    *string // "" takes it from the environment
	Group     Handle
	Allocator *cshim.Allocator
}

func (o *Options) check() error {
	switch {
	case o.Flags&^knownFlags != 0:
		return Errorf(unix.EINVAL, "unknown flags %#x", uint32(o.Flags&^knownFlags))
	case o.Flags&Background != 0 && o.Flags&Foreground != 0:
		return Errorf(unix.EINVAL, "the flags ask for both a background and a foreground thread")
	case len(o.Name) > MaxName:
		return Errorf(unix.EINVAL, "the name is longer than %d bytes", MaxName)
	case strings.ContainsRune(o.Name, 0):
		return Errorf(unix.EINVAL, "the name contains a NUL byte")
	case o.StackSize > MaxSize:
		return Errorf(unix.EINVAL, "stack_size %d is over the limit of 64 GiB", o.StackSize)
	case o.GuardSize > MaxSize:
		return Errorf(unix.EINVAL, "guard_size %d is over the limit of 64 GiB", o.GuardSize)
	case o.Allocator != nil && (o.Allocator.AllocateFn == 0 || o.Allocator.FreeFn == 0):
		return Errorf(unix.EINVAL, "the allocator needs both an allocate and a free function")
	}
	return nil
}

func (o *Options) checkForAttach() error {
	if err := o.check(); err != nil {
		return err
	}
	switch {
	case o.Flags&^attachFlags != 0:
		return Errorf(unix.EINVAL, "flags %#x apply only to a new thread, not to an attach", uint32(o.Flags&^attachFlags))
	case o.StackSize != 0 || o.GuardSize != 0 || o.Allocator != nil:
		return Errorf(unix.EINVAL, "an attached thread keeps its stack: stack_size, guard_size and allocator must be 0")
	}
	return nil
}

// fill takes what is zero from a group's defaults.
func (o *Options) fill(defaults *Options) {
	o.fillForAttach(defaults)
	o.Flags |= defaults.Flags &^ attachFlags
	o.Name = cmp.Or(o.Name, defaults.Name)
	o.StackSize = cmp.Or(o.StackSize, defaults.StackSize)
	o.GuardSize = cmp.Or(o.GuardSize, defaults.GuardSize)
	o.Allocator = cmp.Or(o.Allocator, defaults.Allocator)
}

func (o *Options) fillForAttach(defaults *Options) {
	if o.Flags&attachFlags == 0 {
		o.Flags |= defaults.Flags & attachFlags
	}
	o.Locale = cmp.Or(o.Locale, defaults.Locale)
}

func (o *Options) openLocale() (crtstate.Locale, error) {
	if o.Locale == nil {
		return crtstate.Locale{}, nil
	}
	locale, err := crtstate.OpenLocale(*o.Locale)
	switch {
	case errors.Is(err, unix.ENOMEM):
		err = Errorf(unix.ENOMEM, "no memory or descriptor for locale %q", *o.Locale)
	case err != nil:
		err = Errorf(unix.EINVAL, "locale %q is not installed (see `locale -a`)", *o.Locale)
	}
	return locale, err
}

func (o *Options) layout(host *cshim.Host, defaultStack uintptr) pthreadstack.Layout {
	usable, guard := cmp.Or(o.StackSize, defaultStack), cmp.Or(o.GuardSize, defaultGuard)
	if host.MinimumStack > host.Overhead {
		usable = max(usable, host.MinimumStack-host.Overhead)
	}
	var reserve uintptr
	if o.Flags&CatchOverflow != 0 {
		reserve = overflowReserve
	}
	return pthreadstack.Layout{
		Reserve:  pthreadstack.RoundUp(reserve),
		Guard:    pthreadstack.RoundUp(guard),
		Usable:   pthreadstack.RoundUp(max(usable, minStack)),
		Overhead: pthreadstack.RoundUp(host.Overhead),
		Signal:   pthreadstack.RoundUp(signalStack + host.SignalFrame),
	}
}
