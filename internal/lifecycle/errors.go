package lifecycle

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// Error is a cause in words, with the code that the C API gives for it.
type Error struct {
	Code unix.Errno
	Text string
}

// Errorf makes an Error.
func Errorf(code unix.Errno, format string, args ...any) error {
	return &Error{code, fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Text }

// Unwrap returns the code.
func (e *Error) Unwrap() error { return e.Code }

var errNoMemory = Errorf(unix.ENOMEM, "no memory for the thread's state")
