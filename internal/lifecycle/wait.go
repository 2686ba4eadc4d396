package lifecycle

import (
	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/cshim"
)

// waiter is a thread in C that waits for another to end.
//
// One without a deadline claims the thread and sleeps in pthread_join, which is the quickest way
// to learn of its death. Every other waiter parks, and relies on that one or on the reaper.
type waiter struct {
	caller     *cshim.Caller
	self       *Thread // nil unless the caller is managed
	target     *Thread
	deadline   cshim.Deadline
	result     *uintptr // set for a join
	unjoinable bool
}

// Wait waits until the thread has ended.
func Wait(c *cshim.Caller, h Handle, deadline cshim.Deadline) cshim.Step {
	return (&waiter{caller: c, deadline: deadline}).begin(h)
}

// Join waits until the thread has ended, stores its result and releases its handle.
func Join(c *cshim.Caller, h Handle, result *uintptr) cshim.Step {
	return (&waiter{caller: c, deadline: cshim.Forever, result: result}).begin(h)
}

// Release gives a handle up.
func Release(h Handle) error {
	return with(h, func(t *Thread) error {
		err := t.checkOwned()
		if err == nil {
			t.release()
		}
		return err
	})
}

func (t *Thread) checkOwned() error {
	switch {
	case t.role == Attached:
		return Errorf(unix.EINVAL, "%v is attached: its host joins it", t)
	case t.released:
		return Errorf(unix.ESRCH, "the handle of %v was already released", t)
	case t.joining:
		return Errorf(unix.EINVAL, "another thread is already joining %v", t)
	}
	return nil
}

func (t *Thread) release() {
	t.released = true
	if t.state == StateEnded {
		delete(registry.records, t.handle)
	}
}

func (w *waiter) begin(h Handle) cshim.Step {
	lock()
	if err := w.enlist(h); err != nil {
		unlock()
		return cshim.Done(err)
	}
	return w.next(cshim.Reply{})
}

func (w *waiter) enlist(h Handle) (err error) {
	if w.target, err = find[*Thread](h); err != nil {
		return err
	}
	w.self = threadOf(w.caller.Self())
	if w.self == w.target {
		return Errorf(unix.EDEADLK, "%v cannot wait for itself", w.target)
	}
	if w.result != nil {
		if err := w.target.checkOwned(); err != nil {
			return err
		}
	}
	if w.self != nil && w.deadline == cshim.Forever {
		for t := w.target; t != nil; t = t.waitsFor {
			if t == w.self {
				return Errorf(unix.EDEADLK, "%v is itself waiting for %v", w.target, w.self)
			}
		}
		w.self.waitsFor = w.target
	}
	w.target.joining = w.target.joining || w.result != nil
	return nil
}

// next decides what the waiter does now. It is called with the lock held, and releases it.
func (w *waiter) next(r cshim.Reply) cshim.Step {
	t := w.target
	if t.state == StateEnded || r.Abandoned {
		defer unlock()
		return cshim.Done(w.leave(!r.Abandoned))
	}
	if t.role != Attached && !t.claimed {
		if w.deadline == cshim.Forever && !w.unjoinable {
			t.claimed = true
			unlock()
			return cshim.Join(t.native, w.joined)
		}
		if t.claimIfDead() {
			return t.reclaim(w.next)
		}
	}
	defer unlock()
	if w.deadline.Passed() {
		_ = w.leave(false)
		return cshim.Done(Errorf(unix.ETIMEDOUT, "%v has not ended", t))
	}
	t.watch()
	return t.ended.await(w.caller, w.deadline, w.next)
}

func (w *waiter) joined(r cshim.Reply) cshim.Step {
	lock()
	if r.Value != 0 {
		return w.target.reclaim(w.next)
	}
	w.target.claimed, w.unjoinable = false, true
	return w.next(r)
}

// leave undoes enlist. A join that is to collect the thread gives the thread's outcome.
func (w *waiter) leave(collect bool) error {
	t := w.target
	if w.self != nil {
		w.self.waitsFor = nil
	}
	if w.result == nil {
		return nil
	}
	t.joining = false
	if !collect {
		return nil
	}
	*w.result = t.result
	t.release()
	if t.outcome == cshim.Cancelled {
		return Errorf(unix.ECANCELED, "%v was cancelled", t)
	}
	return nil
}
