package lifecycle

import (
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/cshim"
)

// task is a thread or a call: something that ends once, and whose handle somebody collects.
type task interface {
	record
	fmt.Stringer
	base() *fate
}

// fate is what threads and calls have in common.
type fate struct {
	handle   Handle
	over     bool
	joining  bool
	released bool

	outcome  cshim.Outcome
	result   uintptr
	failure  string
	reported bool // the failure has been collected or shown

	waitsFor  *fate // what it waits for without a limit
	ended     event
	endBeacon beacon
	onEnd     []func()
}

func (f *fate) base() *fate { return f }

func (f *fate) failed() bool { return f.outcome == cshim.Failed || f.outcome == cshim.Overflowed }

// conclude tells everybody that the task has ended.
func conclude(t task) {
	f := t.base()
	f.over = true
	if f.released {
		forget(t)
	} else if f.failed() {
		cshim.ReportAtExit()
	}
	f.endBeacon.light()
	f.ended.fire()
	registry.toRun = append(registry.toRun, f.onEnd...)
	f.onEnd = nil
}

func release(t task) {
	if t.base().released = true; t.base().over {
		forget(t)
	}
}

func forget(t task) {
	delete(registry.records, t.base().handle)
	if line := unreportedFailure(t); line != "" {
		registry.toRun = append(registry.toRun, func() { report(line) })
	}
}

// unreportedFailure returns the report of a failure that nobody has seen yet, once.
func unreportedFailure(t task) string {
	f := t.base()
	if !f.failed() || f.reported {
		return ""
	}
	f.reported = true
	return fmt.Sprintf("%v failed: %s", t, f.failure)
}

func checkOwned(t task) error {
	thread, _ := t.(*Thread)
	switch f := t.base(); {
	case thread != nil && thread.adopted():
		return Errorf(unix.EINVAL, "%v is attached: its host joins it", t)
	case f.released:
		return Errorf(unix.ESRCH, "the handle of %v was already released", t)
	case f.joining:
		return Errorf(unix.EINVAL, "another thread is already joining %v", t)
	}
	return nil
}

// collect releases the handle of a task that has ended, and gives its outcome as an error.
func collect(t task) error {
	f := t.base()
	f.reported = true
	release(t)
	switch {
	case f.failed():
		return &Error{unix.EOWNERDEAD, f.failure}
	case f.outcome == cshim.Cancelled:
		return Errorf(unix.ECANCELED, "%v was cancelled", t)
	}
	return nil
}

// Release gives the handle of a *Thread or a *Call up.
func Release[T task](h Handle) error {
	return with(h, func(t T) error {
		err := checkOwned(t)
		if err == nil {
			release(t)
		}
		return err
	})
}

// OnEnd runs fn once the thread or call has ended, on some thread and without the lock. It must be
// quick.
func OnEnd(h Handle, fn func()) error {
	return with(h, func(t task) error {
		if f := t.base(); f.over {
			registry.toRun = append(registry.toRun, fn)
		} else {
			f.onEnd = append(f.onEnd, fn)
			watch(t)
		}
		return nil
	})
}
