package lifecycle

import (
	"time"

	"github.com/threadshim/threadshim/cshim"
)

const helperIdleTime = 2 * time.Second

// worker is a helper thread's view of its pool.
type worker struct {
	pool   *pool
	thread *Thread
	caller *cshim.Caller
	job    *Call
	lent   bool // its job waits, and another may run in its place
	left   bool
}

func (t *Thread) finalizesFor(g *Group) bool {
	return t != nil && t.worker != nil && t.worker.pool == &g.finalizers
}

func (w *worker) begin(c *cshim.Caller) cshim.Step {
	lock()
	w.caller = c
	w.arrive()
	return w.next()
}

func (w *worker) arrive() {
	w.pool.starting--
	w.pool.helpers++
	w.pool.free++
}

// next takes the next job or waits for one. It is called with the lock held, as are those below.
func (w *worker) next() cshim.Step {
	p := w.pool
	if p.ready() > 0 {
		return w.run(p.queue.Front().Value.(*Call))
	}
	if p.closed {
		w.leave()
		return finish(nil)
	}
	deadline := cshim.After(helperIdleTime)
	return p.work.await(w.caller, deadline, func(r cshim.Reply) cshim.Step {
		if w.caller.Bell().Rung() && p.waking > 0 {
			p.waking--
		}
		switch {
		case r.Abandoned:
			return w.lost(func(cshim.Reply) cshim.Step { return finish(nil) })
		case r.Value == 0 && p.ready() <= 0:
			w.leave()
			return finish(nil)
		}
		return w.next()
	})
}

func (w *worker) run(job *Call) cshim.Step {
	p, t := w.pool, w.thread
	p.unqueue(job)
	p.free--
	p.running++
	w.job, job.worker = job, w
	p.wakeOne()
	if t.stop.byHandle {
		t.stop.byHandle = false
		t.updateStop()
	}
	unlock()
	if p.finalizes {
		return cshim.Finalize(job.work, w.ran)
	}
	return cshim.Call(job.work, w.ran)
}

func (w *worker) ran(r cshim.Reply) cshim.Step {
	lock()
	t, result := w.thread, r.Value
	if r.Abandoned {
		return w.lost(func(cshim.Reply) cshim.Step { return finish(nil) })
	}
	if t.scope.attaches > 0 {
		return t.detach(w.caller, func(detached cshim.Reply) cshim.Step {
			unlock()
			return w.ran(cshim.Reply{Value: result, Abandoned: detached.Abandoned})
		})
	}
	if !t.failed() {
		return w.completed(cshim.Returned, result)
	}
	return t.escalate(w.caller, func(r cshim.Reply) cshim.Step {
		if r.Abandoned {
			return w.lost(func(cshim.Reply) cshim.Step { return finish(nil) })
		}
		return w.completed(t.outcome, 0)
	})
}

func (w *worker) completed(outcome cshim.Outcome, result uintptr) cshim.Step {
	t := w.thread
	w.job.complete(outcome, result, t.failure)
	w.job = nil
	w.pool.running--
	w.pool.free++
	t.outcome, t.failure, t.reported = cshim.NoOutcome, "", false
	t.native.SetFailed(false)
	return w.next()
}

func (w *worker) leave() {
	w.left = true
	w.pool.helpers--
	if w.job == nil {
		w.pool.free--
	} else if !w.lent {
		w.pool.running--
	}
}

// lost replaces a helper whose thread is ending against its will. Its job completes when the
// thread has ended, since only the join tells how.
func (w *worker) lost(then cshim.Then) cshim.Step {
	p := w.pool
	w.leave()
	watch(w.thread)
	return p.staff(w.caller, func(r cshim.Reply, err error) cshim.Step {
		p.giveUpIfDeserted(err)
		return then(r)
	})
}

// threadEnded settles what a helper left behind.
func (w *worker) threadEnded() {
	t, p := w.thread, w.pool
	if w.caller == nil { // the group's start hook ended the thread, and would end the next one too
		w.arrive()
		w.leave()
		if p.deserted() {
			p.failQueue(cshim.Failed, "the group's start hook ended the helper thread")
		}
	}
	job := w.job
	if job == nil {
		return
	}
	w.job = nil
	if p.finalizes && !t.failed() {
		t.outcome, t.failure = cshim.Failed, "a finalizer ended its thread"
	}
	t.reported = t.reported || !p.finalizes
	job.complete(t.outcome, t.result, t.failure)
}

// lendPlace lets another call run while the thread's own call waits. It is called with the lock
// held, and so is then. The thread may be nil, or no helper.
func (t *Thread) lendPlace(c *cshim.Caller, then func(cshim.Reply, error) cshim.Step) cshim.Step {
	if !t.canLend() {
		return then(cshim.Reply{}, nil)
	}
	t.worker.lent = true
	t.worker.pool.running--
	return t.worker.pool.staff(c, then)
}

func (t *Thread) canLend() bool {
	if t == nil || t.worker == nil {
		return false
	}
	w := t.worker
	return w.job != nil && !w.lent && !w.left && !w.pool.finalizes
}

// takePlaceBack undoes lendPlace, if it is in force.
func (t *Thread) takePlaceBack() {
	if t != nil && t.worker != nil && t.worker.lent {
		t.worker.lent = false
		t.worker.pool.running++
	}
}
