package thread

import (
	"context"
	"errors"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/cshim"
	"github.com/threadshim/threadshim/internal/lifecycle"
)

// task is the Go side of a thread or of a group's call: a function, and what came of it.
type task struct {
	handle lifecycle.Handle
	done   chan struct{}

	err         error
	failed      bool // err is a panic or an overflow
	uncollected bool // the handle is kept, so that a failure which nobody waits for is reported
}

// work makes the callback that runs fn under ctx.
func (t *task) work(ctx context.Context, fn func(context.Context) error) cshim.Callback {
	t.done = make(chan struct{})
	return cshim.GoFunc(func() uintptr {
		fromC(func() {
			ctx, unbind := bind(ctx)
			defer unbind()
			t.failed, t.err = true, ErrGoexit
			t.failed, t.err = failOn(func() error { return fn(ctx) })
		})
		return 0
	})
}

// follow runs ended once the task has ended, and then completes it.
func (t *task) follow(ended func()) {
	conclude := func() {
		ended()
		failed, err := lifecycle.CollectUnlessFailed(t.handle)
		if err != nil && !t.failed { // it never ran, or C failed it
			t.err = err
		}
		if t.uncollected = failed; failed {
			runtime.AddCleanup(t, lifecycle.Abandon, t.handle)
		}
		close(t.done)
	}
	if lifecycle.OnEnd(t.handle, conclude) != nil { // C code has joined it already
		conclude()
	}
}

func (t *task) wait() error {
	if err := t.await(); errors.Is(err, unix.EDEADLK) || errors.Is(err, unix.EAGAIN) {
		return err
	}
	return t.result()
}

// await has a managed thread wait as C would, which finds deadlocks and lends a helper's place.
func (t *task) await() error {
	if lifecycle.Self() == 0 {
		return nil
	}
	return cshim.Operate(func(c *cshim.Caller) cshim.Step { return lifecycle.Wait(c, t.handle, cshim.Forever) })
}

func (t *task) result() error {
	if <-t.done; t.uncollected {
		_ = lifecycle.Collect(t.handle)
	}
	return t.err
}

// ready checks what every way of starting a function needs.
func ready(ctx context.Context, hasFunction bool) error {
	switch {
	case ctx == nil:
		return invalid("the context is nil")
	case !hasFunction:
		return errNoFunction
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return awaitInit()
}
