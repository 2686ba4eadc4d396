package thread

import (
	"context"
	"errors"
	"runtime"
	"runtime/debug"

	"github.com/threadshim/threadshim/cshim"
	"github.com/threadshim/threadshim/internal/lifecycle"
)

// protect runs a user's function and turns whatever unwinds it into an error. failed tells a panic
// or an overflow from an error that was returned. Only runtime.Goexit passes through.
func protect(fn func() error) (failed bool, err error) {
	defer afterCall()
	func() {
		returned := false
		defer func() {
			if !returned {
				failed, err = unwoundBy(recover())
			}
		}()
		err, returned = fn(), true
	}()
	return failed, err
}

func unwoundBy(value any) (failed bool, err error) {
	if _, exited := value.(cshim.ExitPanic); exited {
		return false, ErrExited
	}
	if err := asOverflow(value); err != nil {
		return true, err
	}
	return true, &PanicError{Value: value, Stack: string(debug.Stack())}
}

// failOn is protect for a function whose failure is that of its thread, call or finalizer.
func failOn(fn func() error) (failed bool, err error) {
	switch failed, err = protect(fn); {
	case failed && errors.Is(err, ErrStackOverflow):
		_ = lifecycle.SetFailure(cshim.Self(), cshim.Overflowed, err.Error())
	case failed:
		lifecycle.Fail(cshim.Self(), err.Error())
	}
	return failed, err
}

// fromC is the bottom of every Go function that C calls. Go kills the process if runtime.Goexit
// gets past it, so the goroutine is held here for good, and its waiters are let go.
func fromC(fn func()) {
	returned := false
	defer func() {
		if !returned {
			_ = cshim.Operate(func(c *cshim.Caller) cshim.Step { return lifecycle.Strand(c, ErrGoexit.Error()) })
			select {}
		}
	}()
	fn()
	returned = true
}

// hook makes a callback that runs fn on the calling thread. It is empty for nil.
func hook(fn func(), after func()) cshim.Callback {
	if fn == nil {
		return cshim.Callback{}
	}
	return cshim.GoHook(func() {
		fromC(func() { _, _ = failOn(func() error { fn(); return nil }) })
		if after != nil {
			after()
		}
	})
}

// aside runs fn on a goroutine of its own and waits for it. That is for callbacks which interrupt a
// thread that must go on, whatever they do.
func aside(what string, fn func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		if failed, err := protect(func() error { fn(); return nil }); failed {
			lifecycle.ReportFailure(what, err.Error())
		}
	}()
	<-done
}

// bind ties a context to the calling thread until unbind: the end of parent is a stop request that C
// code can see, and a stop request ends the context that is returned.
func bind(parent context.Context) (ctx context.Context, unbind func()) {
	self := lifecycle.Self()
	ctx, cancel := context.WithCancelCause(parent)
	watch := lifecycle.WatchStop(self, func() { cancel(ErrStopped) })
	stop := context.AfterFunc(parent, watch.Request)
	return ctx, func() {
		stop()
		watch.End()
		cancel(nil)
	}
}

// operate runs an operation that hands the callback over, and releases it if that fails.
func operate(cb cshim.Callback, op cshim.Body) error {
	err := cshim.Operate(op)
	if err != nil {
		cb.Release()
	}
	return err
}

// origin returns the place from which the calling function was called.
func origin() uintptr {
	var pc [1]uintptr
	runtime.Callers(3, pc[:])
	return pc[0]
}
