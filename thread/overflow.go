package thread

import (
	"github.com/threadshim/threadshim/cshim"
	"github.com/threadshim/threadshim/internal/lifecycle"
)

// ErrStackOverflow is what a call with CatchOverflow returns after its C stack overflowed. Test for
// it with errors.Is; the error's text has the C backtrace. It gets there as a panic with that
// error, which the function's own recover sees too.
var ErrStackOverflow = lifecycle.ErrStackOverflow

// asOverflow returns the error for a panic that stands for an overflow, and nil for any other.
func asOverflow(recovered any) error {
	if overflow, ok := recovered.(lifecycle.OverflowPanic); ok {
		return overflow
	}
	return nil
}

// afterCall runs on the thread after each of the user's functions, once its frames are gone.
func afterCall() { cshim.Rearm() }
