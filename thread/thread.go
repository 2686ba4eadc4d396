// Package thread runs Go functions on native threads, so that the C code which they call gets a
// guarded stack of a chosen size, its own C-runtime state, and a thread that stays the same.
//
// A function runs on the native thread from start to end; goroutines that it starts do not. Its
// panic comes back as a *PanicError. Cancelling its context is a stop request, which C code sees
// through thread_stop_requested, and a stop request cancels its context. No function is ever killed.
// If the context is done before the function begins, it is not run and the error is the context's.
//
// Everything here is safe for concurrent use.
package thread

import (
	"context"
	"syscall"

	"github.com/threadshim/threadshim/cshim"
	"github.com/threadshim/threadshim/internal/lifecycle"
)

// Thread is a native thread that Start made. It needs no closing.
type Thread struct {
	task *task
	last Info // as it ended
}

// Run runs fn on a new native thread and returns its error. It returns only when that thread has
// ended, whatever happens to ctx, so fn may use memory that the caller frees afterwards.
func Run(ctx context.Context, opts Options, fn func(context.Context) error) error {
	if opts.Suspended {
		return invalid("Run cannot start a suspended thread; use Start")
	}
	t, err := start(ctx, opts, fn, origin(), nil)
	if err != nil {
		return err
	}
	_ = t.task.await() // even a deadlock must not let the caller go
	return t.task.result()
}

// Start runs fn on a new native thread and does not wait for it. If fn panics and nobody calls Wait,
// the panic is reported on stderr once the Thread is garbage. A suspended thread whose context is
// cancelled ends without running fn.
func Start(ctx context.Context, opts Options, fn func(context.Context) error) (*Thread, error) {
	return start(ctx, opts, fn, origin(), nil)
}

func start(ctx context.Context, opts Options, fn func(context.Context) error, origin uintptr, ended func(*Thread)) (*Thread, error) {
	options, err := opts.convert()
	if err == nil {
		err = ready(ctx, fn != nil)
	}
	if err != nil {
		return nil, err
	}
	if opts.Suspended {
		fn = unlessDone(ctx, fn)
	}
	t := &Thread{task: &task{}}
	spec := lifecycle.Spec{Options: options, Work: cshim.Work{Callback: t.task.work(ctx, fn)}, Origin: origin}
	create := func(c *cshim.Caller) cshim.Step { return lifecycle.Create(c, spec, &t.task.handle) }
	if err := operate(spec.Work.Callback, create); err != nil {
		return nil, err
	}
	stop := func() bool { return true }
	if opts.Suspended {
		stop = context.AfterFunc(ctx, t.Resume)
	}
	t.task.follow(func() {
		stop()
		t.last, _ = infoOf(t.task.handle)
		if ended != nil {
			ended(t)
		}
	})
	return t, nil
}

func unlessDone(parent context.Context, fn func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		if err := parent.Err(); err != nil {
			return err
		}
		return fn(ctx)
	}
}

// Wait returns the function's error once the thread has ended and its stack and state are back. It
// may be called many times. A thread that would wait for itself gets syscall.EDEADLK, and one that a
// shutdown dropped before it was resumed gives syscall.ECANCELED.
func (t *Thread) Wait() error { return t.task.wait() }

// Done is closed once the thread has ended.
func (t *Thread) Done() <-chan struct{} { return t.task.done }

// Handle returns the thread's thread_handle, for C code. It is valid until the thread has ended, and
// is not C's to join or release.
func (t *Thread) Handle() Handle { return Handle(t.task.handle) }

// Resume lets a suspended thread run. It does nothing to any other.
func (t *Thread) Resume() { _ = lifecycle.Resume(t.task.handle) }

// RequestStop asks the thread to stop. It does nothing to one that has ended.
func (t *Thread) RequestStop() { _ = lifecycle.RequestStop(t.task.handle) }

// SetBackground makes the thread a background or a foreground one. A shutdown that is under way
// follows the change.
func (t *Thread) SetBackground(background bool) {
	_ = lifecycle.SetBackground(t.task.handle, background)
}

// Signal sends the thread a signal, or gives syscall.ESRCH if it has ended.
func (t *Thread) Signal(signal syscall.Signal) error {
	return lifecycle.Signal(t.task.handle, int(signal))
}

// Info returns a snapshot of the thread, also after its end.
func (t *Thread) Info() Info {
	info, err := infoOf(t.task.handle)
	if err != nil {
		<-t.Done()
		return t.last
	}
	return info
}
