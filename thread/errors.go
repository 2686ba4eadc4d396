package thread

import (
	"errors"
	"fmt"
)

// Test for these with errors.Is. An error that the C API also has wraps its code, such as
// syscall.EAGAIN or syscall.ESHUTDOWN.
var (
	// ErrInitializing refuses a call made before all packages are initialised. Until then Go lets no
	// native thread run Go code.
	ErrInitializing = errors.New("a native thread cannot run Go code during package initialisation")
	// ErrExited is the error of a function that C ended with thread_exit.
	ErrExited = errors.New("the function was ended by thread_exit")
	// ErrGoexit is the error of a function that called runtime.Goexit, as testing.T.FailNow does. Go
	// cannot end such a thread: it stays parked with its stack, and runs no at-exit callbacks.
	ErrGoexit = errors.New("the function called runtime.Goexit on a native thread")
	// ErrStopped is the context.Cause of a function's context once its thread or group is asked to
	// stop.
	ErrStopped = errors.New("the thread was asked to stop")
	// ErrClosed is the error of a call that a closed Pool did not run.
	ErrClosed = errors.New("the pool is closed")

	errNoFunction = invalid("the function is nil")
	errNotManaged = invalid("this goroutine is not on a managed thread")
)

// PanicError is a panic that ended a function.
type PanicError struct {
	Value any    // what was passed to panic
	Stack string // the goroutine's stack at that moment
}

func (e *PanicError) Error() string { return fmt.Sprintf("panic: %v\n\n%s", e.Value, e.Stack) }

// Unwrap returns the value if it is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}
