package thread

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/cshim"
	"github.com/threadshim/threadshim/internal/lifecycle"
)

// Group is a set of threads that one owner shuts down together. It is a thread_group_handle, so Go
// and C can share it. The zero value stands for the caller's current group, else the process's
// default one.
type Group uint64

// GroupOptions describes a group. A zero field means the default.
type GroupOptions struct {
	// Name is for messages.
	Name string
	// Defaults fill the zero fields of its threads' options, and apply to its helpers. They cannot
	// have a Group or be Suspended.
	Defaults Options
	// MaxThreads is the most threads at once, helpers aside. One more gets syscall.EAGAIN.
	MaxThreads int
	// MaxHelpers is the most calls of Submit that run at once. The default is twice the processors,
	// and at least 4.
	MaxHelpers int
	// Grace is how long a shutdown waits for background threads. The default is a second.
	Grace time.Duration
	// ExitOnFailure makes the panic or overflow of a thread or finalizer act as RequestExit(1).
	ExitOnFailure bool
	// OnStart and OnEnd run on each thread as it enters and leaves the group. A panic fails that thread.
	OnStart, OnEnd func()
	// OnExitRequest takes the group's first exit request, which then does not end the process.
	OnExitRequest func(code int)
}

// NewGroup makes a group. Give it up with Release.
func NewGroup(opts GroupOptions) (Group, error) {
	defaults, err := opts.Defaults.convert()
	if err != nil {
		return 0, err
	}
	options := lifecycle.GroupOptions{
		Name: opts.Name, Defaults: defaults, MaxThreads: opts.MaxThreads, MaxHelpers: opts.MaxHelpers, Grace: opts.Grace,
		ExitOnFailure: opts.ExitOnFailure, OnStart: hook(opts.OnStart, nil), OnEnd: hook(opts.OnEnd, nil),
	}
	if handler := opts.OnExitRequest; handler != nil {
		options.OnExitRequest = cshim.GoNotifier(func(code int) { aside("an exit request's handler", func() { handler(code) }) })
	}
	h, err := lifecycle.NewGroup(options)
	if err != nil {
		options.OnStart.Release()
		options.OnEnd.Release()
		options.OnExitRequest.Release()
	}
	return Group(h), err
}

func (g Group) handle() lifecycle.Handle { return lifecycle.Handle(g) }

// RequestStop asks every thread of the group to stop, those that join it later too.
func (g Group) RequestStop() error {
	return cshim.Operate(func(c *cshim.Caller) cshim.Step { return lifecycle.RequestGroupStop(c, g.handle()) })
}

// Shutdown waits for the foreground threads. Then it closes the group, asks the background threads to
// stop, drains the finalizers, ends the helpers and runs the exit hooks. It never waits for its
// caller, and can be called again.
//
// The error names who is left. It is syscall.EBUSY if only background threads outlasted the grace,
// and both syscall.ETIMEDOUT and the context's error if anything else outlasted ctx. It is
// syscall.EDEADLK if a foreground thread is itself waiting for the caller.
func (g Group) Shutdown(ctx context.Context) error { return g.await(ctx, lifecycle.Shutdown) }

// WaitForFinalizers waits for the finalizers that are queued now, or until ctx is done.
func (g Group) WaitForFinalizers(ctx context.Context) error {
	return g.await(ctx, lifecycle.WaitForFinalizers)
}

func (g Group) await(ctx context.Context, op func(*cshim.Caller, lifecycle.Handle, *lifecycle.Patience) cshim.Step) error {
	patience := &lifecycle.Patience{Deadline: cshim.Forever}
	defer context.AfterFunc(ctx, patience.RunOut)()
	err := cshim.Operate(func(c *cshim.Caller) cshim.Step { return op(c, g.handle(), patience) })
	if errors.Is(err, unix.ETIMEDOUT) {
		return fmt.Errorf("%w: %w", ctx.Err(), err)
	}
	return err
}

// Release gives the group up. It lasts while it has threads. Shut it down first, or its exit hooks
// never run.
func (g Group) Release() error { return lifecycle.ReleaseGroup(g.handle()) }

// AtExit adds a hook for the group's shutdown or exit request. Hooks run one at a time, the latest
// first, each on a goroutine of its own, and must not wait for that shutdown. A panic is reported.
func (g Group) AtExit(fn func()) error {
	if fn == nil {
		return errNoFunction
	}
	cb := cshim.GoHook(func() { aside("an exit hook", fn) })
	return operate(cb, func(c *cshim.Caller) cshim.Step { return lifecycle.AtGroupExit(c, g.handle(), cb) })
}

// RequestExit asks the group's owner to exit; the first request wins. It goes to OnExitRequest and to
// RunMain. A group with neither runs its exit hooks and ends the process with that code.
func (g Group) RequestExit(code int) error {
	return cshim.Operate(func(c *cshim.Caller) cshim.Step { return lifecycle.RequestExit(c, g.handle(), code) })
}

// Submit queues fn for the group's helpers, which start on demand and end when idle. Each call gets
// fresh C-runtime state, and calls may wait for each other. One that a shutdown finds still queued
// gives syscall.ECANCELED. For threads and state that last, use a Pool.
func (g Group) Submit(ctx context.Context, fn func(context.Context) error) (*Call, error) {
	if err := ready(ctx, fn != nil); err != nil {
		return nil, err
	}
	t := &task{}
	cb := t.work(ctx, unlessDone(ctx, fn))
	if err := operate(cb, func(c *cshim.Caller) cshim.Step { return lifecycle.BeginCall(c, g.handle(), cb, &t.handle) }); err != nil {
		return nil, err
	}
	t.follow(func() {})
	return &Call{done: t.done, wait: t.wait}, nil
}

// Finalize queues fn for the group's finalizer thread, which runs them in order. A panic is reported,
// and later finalizers still run.
func (g Group) Finalize(fn func()) error {
	if err := ready(context.Background(), fn != nil); err != nil {
		return err
	}
	cb := hook(fn, nil)
	return operate(cb, func(c *cshim.Caller) cshim.Step { return lifecycle.Finalize(c, g.handle(), cb) })
}

// RunMain runs fn on a new native thread, as the primary thread of opts.Group or, if that is zero, of
// a new group. It never ends the process, but returns an exit code:
//
//   - fn's result, once the group is shut down;
//   - the code of the first RequestExit, at once;
//   - 1 at once, after a report, if fn panics or overflows.
//
// The exit hooks run in each case.
func RunMain(ctx context.Context, opts Options, fn func(context.Context) int) (int, error) {
	options, err := opts.convert()
	if err == nil {
		err = ready(ctx, fn != nil)
	}
	if err != nil {
		return 0, err
	}
	cb := cshim.GoFunc(func() (code uintptr) {
		fromC(func() {
			ctx, unbind := bind(ctx)
			defer unbind()
			_, _ = failOn(func() error { code = uintptr(fn(ctx)); return nil })
		})
		return code
	})
	spec, code := lifecycle.Spec{Options: options, Work: cshim.Work{Callback: cb}, Origin: origin()}, int32(0)
	err = operate(cb, func(c *cshim.Caller) cshim.Step { return lifecycle.RunMain(c, spec, &code) })
	return int(code), err
}
