package thread

import (
	"context"
	"runtime"
	"syscall"

	"github.com/threadshim/threadshim/crtstate"
	"github.com/threadshim/threadshim/cshim"
	"github.com/threadshim/threadshim/internal/lifecycle"
)

// Handle is a thread_handle of the C API.
type Handle uint64

// Self returns the handle of the managed thread that the caller runs on, or 0 on an ordinary
// goroutine.
func Self() Handle { return Handle(lifecycle.Self()) }

// StackRemaining returns the bytes of stack that a C call from here could use. On an ordinary
// goroutine that is the stack of whichever thread runs it at the moment.
func StackRemaining() int { return int(cshim.StackRemaining()) }

// Errno returns the C errno of the managed thread that the caller runs on, or 0 if there is none.
func Errno() syscall.Errno {
	if self := cshim.Self(); self != nil {
		return self.State().Errno()
	}
	return 0
}

// SetErrno sets the C errno of the managed thread that the caller runs on.
func SetErrno(code syscall.Errno) error {
	self := cshim.Self()
	if self == nil {
		return errNotManaged
	}
	self.State().SetErrno(code)
	return nil
}

// Locale returns the name of the C locale of the managed thread that the caller runs on.
func Locale() (string, error) {
	if Self() == 0 {
		return "", errNotManaged
	}
	return crtstate.SetLocale(nil)
}

// SetLocale changes the C locale of the managed thread that the caller runs on, and of no other. ""
// takes it from the environment. A locale that is not installed changes nothing.
func SetLocale(name string) error {
	if Self() == 0 {
		return errNotManaged
	}
	_, err := crtstate.SetLocale(&name)
	return err
}

// AtExit runs fn on the managed thread that the caller runs on, when that ends or is detached. The
// latest runs first. A panic in fn fails the thread.
func AtExit(fn func()) error {
	if fn == nil {
		return errNoFunction
	}
	var cb cshim.Callback
	cb = hook(fn, func() { cb.Release() })
	err := cshim.AtExit(cb)
	if err != nil {
		cb.Release()
	}
	return err
}

// Attach runs fn on the calling goroutine, locked to its thread, and makes that thread a managed one
// in opts.Group meanwhile. The thread keeps its stack, so of the options only Name, Locale, Group,
// Background and Foreground apply. Attaches nest. A panic passes through.
func Attach(ctx context.Context, opts Options, fn func(context.Context) error) error {
	options, err := opts.convert()
	if err == nil {
		err = ready(ctx, fn != nil)
	}
	if err != nil {
		return err
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	from := origin()
	if err := cshim.Operate(func(c *cshim.Caller) cshim.Step { return lifecycle.Attach(c, options, from) }); err != nil {
		return err
	}
	defer func() { _ = cshim.Operate(lifecycle.Detach) }() // it fails only if C code has detached already
	ctx, unbind := bind(ctx)
	defer unbind()
	return fn(ctx)
}
