package lifecycle

import (
	"slices"

	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/cshim"
)

// waiter is a thread in C that waits for a thread or a call to end.
//
// One that waits for a thread without a deadline claims it and sleeps in pthread_join, which is
// the quickest way to learn of its death. Every other waiter parks, and relies on that one or on
// the reaper.
type waiter struct {
	caller   *cshim.Caller
	self     *Thread // nil unless the caller is managed
	target   task
	deadline cshim.Deadline
	result   *uintptr // set for a join
}

// Wait waits until the thread or call has ended.
func Wait(c *cshim.Caller, h Handle, deadline cshim.Deadline) cshim.Step {
	return await[task](waiter{caller: c, deadline: deadline}, h)
}

// Join waits until the *Thread or *Call has ended, stores its result and releases its handle.
func Join[T task](c *cshim.Caller, h Handle, result *uintptr) cshim.Step {
	return await[T](waiter{caller: c, deadline: cshim.Forever, result: result}, h)
}

func await[T task](w waiter, h Handle) cshim.Step {
	lock()
	target, err := find[T](h)
	if err == nil && w.result != nil && target.base().over {
		if err = checkOwned(target); err == nil {
			*w.result = target.base().result
			return finish(collect(target))
		}
	}
	if err != nil {
		return finish(err)
	}
	return new(w).enlist(target)
}

// enlist is called with the lock held, as are the methods below.
func (w *waiter) enlist(target task) cshim.Step {
	w.target, w.self = target, threadOf(w.caller.Self())
	if w.self != nil && (w.self == target || w.self.job() == target) {
		return finish(Errorf(unix.EDEADLK, "%v cannot wait for itself", target))
	}
	if w.result != nil {
		if err := checkOwned(target); err != nil {
			return finish(err)
		}
	}
	if w.self != nil && w.deadline == cshim.Forever {
		for f := target.base(); f != nil; f = f.waitsFor {
			if f == &w.self.fate || (w.self.job() != nil && f == &w.self.job().fate) {
				return finish(Errorf(unix.EDEADLK, "%v is itself waiting for %v", target, w.self))
			}
		}
		w.self.setWaitsFor(target.base())
		recheckShutdowns()
	}
	target.base().joining = target.base().joining || w.result != nil
	return w.next(cshim.Reply{})
}

// job returns the call that the thread runs, or nil.
func (t *Thread) job() *Call {
	if t.worker == nil {
		return nil
	}
	return t.worker.job
}

func (t *Thread) setWaitsFor(f *fate) {
	if t.waitsFor = f; t.job() != nil {
		t.job().waitsFor = f
	}
}

func (w *waiter) next(r cshim.Reply) cshim.Step {
	f := w.target.base()
	if f.over || r.Abandoned {
		if w.leave(); w.result == nil || r.Abandoned {
			return finish(nil)
		}
		*w.result = f.result
		return finish(collect(w.target))
	}
	t, _ := w.target.(*Thread)
	if t != nil && t.claimIfDead() {
		return w.reclaim(t)
	}
	if w.deadline.Passed() {
		w.leave()
		return finish(Errorf(unix.ETIMEDOUT, "%v has not ended", w.target))
	}
	if w.self.canLend() {
		return w.lend()
	}
	if t != nil && !t.adopted() && !t.claimed && !t.unjoinable && w.deadline == cshim.Forever {
		t.claimed = true
		unlock()
		return cshim.Join(t.native, w.joined)
	}
	watch(w.target)
	return f.ended.await(w.caller, w.deadline, w.next)
}

// lend keeps a call that waits from blocking the pool. What it waits for runs first.
func (w *waiter) lend() cshim.Step {
	job, _ := w.target.(*Call)
	if job != nil {
		job.lenders = append(job.lenders, w.self)
		if job.queued != nil {
			job.pool.queue.MoveToFront(job.queued)
		}
	}
	return w.self.lendPlace(w.caller, func(r cshim.Reply, err error) cshim.Step {
		if err != nil && job != nil && job.queued != nil {
			w.leave()
			return finish(err)
		}
		return w.next(r)
	})
}

func (w *waiter) joined(r cshim.Reply) cshim.Step {
	lock()
	t := w.target.(*Thread)
	if r.Value != 0 {
		return w.reclaim(t)
	}
	t.claimed, t.unjoinable = false, !r.Abandoned
	return w.next(r)
}

// reclaim expects the joiner of a plain thread to start another like it.
func (w *waiter) reclaim(t *Thread) cshim.Step {
	if t.plain != nil && w.result != nil {
		t.lane = creatingLane(w.caller)
	}
	return t.reclaim(w.next)
}

// leave undoes enlist and lend.
func (w *waiter) leave() {
	if w.result != nil {
		w.target.base().joining = false
	}
	if w.self == nil {
		return
	}
	w.self.setWaitsFor(nil)
	w.self.takePlaceBack()
	if job, ok := w.target.(*Call); ok {
		job.lenders = slices.DeleteFunc(job.lenders, func(t *Thread) bool { return t == w.self })
	}
}
