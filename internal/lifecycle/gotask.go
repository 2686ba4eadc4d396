package lifecycle

import (
	"cmp"

	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/cshim"
)

// What package thread needs for threads and calls whose owner is Go code, which never joins.

// Collect is Join for a thread or call that is known to have ended.
func Collect(h Handle) error { return with(h, collect) }

// CollectUnlessFailed is Collect, but keeps the handle of a failure until Collect or Abandon. It does
// nothing if the handle is gone.
func CollectUnlessFailed(h Handle) (failed bool, err error) {
	_ = with(h, func(t task) error {
		if failed = t.base().failed(); failed {
			err = &Error{unix.EOWNERDEAD, t.base().failure}
		} else {
			err = collect(t)
		}
		return nil
	})
	return failed, err
}

// Abandon gives a handle up if it is still there, which reports a failure that nobody collected.
func Abandon(h Handle) { _ = Release[task](h) }

// TakeFailure returns the failure that C set on the calling thread, which then has none.
func TakeFailure(self *cshim.Thread) error {
	lock()
	defer unlock()
	t := threadOf(self)
	err := &Error{unix.EOWNERDEAD, cmp.Or(t.failure, noMessage)}
	t.outcome, t.failure = cshim.NoOutcome, ""
	self.SetFailed(false)
	return err
}

// ReportFailure reports the failure of a callback that has nobody to return it to.
func ReportFailure(what, text string) { report(what + " failed: " + text) }

// Self returns the handle of the thread that the calling goroutine runs on, or 0.
func Self() Handle {
	if native := cshim.Self(); native != nil {
		return Handle(native.Handle())
	}
	return 0
}
