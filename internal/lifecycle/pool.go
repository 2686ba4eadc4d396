package lifecycle

import (
	"container/list"
	"time"

	"github.com/threadshim/threadshim/cshim"
)

const helperIdleTime = 2 * time.Second

// pool is a group's queue of calls or of finalizers, and the helpers that serve it. All its
// methods need the lock.
type pool struct {
	group     *Group
	finalizes bool
	places    int // how many jobs may run at once
	closed    bool

	queue          list.List // of *Call
	queued, done   uint64    // so far
	running        int       // jobs, but for those that have lent their place
	starting, free int       // helpers that are yet to run, and those without a job
	helpers        int       // all but the starting ones
	waking         int       // free helpers that are on their way to the queue
	work           event
}

func (p *pool) pending() uint64 { return p.queued - p.done }

func (p *pool) push(job *Call) {
	job.pool, job.queued = p, p.queue.PushBack(job)
	p.queued++
	registry.callsPending++
}

func (p *pool) unqueue(job *Call) {
	p.queue.Remove(job.queued)
	job.queued = nil
}

// ready returns how many queued jobs may start now.
func (p *pool) ready() int { return min(p.queue.Len(), p.places-p.running) }

// wakeOne sends one helper to the queue. That one wakes the next if jobs are still left by then,
// so that a burst of short jobs does not wake them all.
func (p *pool) wakeOne() {
	if p.ready() > 0 && p.waking == 0 && p.work.fireLatest() {
		p.waking++
	}
}

func (p *pool) needsHelper() bool { return p.ready() > p.free+p.starting }

// staff sees to it that a job which may start gets a helper. The error says that none could be
// started. The lock is released in between, and held again for then.
func (p *pool) staff(c *cshim.Caller, then func(cshim.Reply, error) cshim.Step) cshim.Step {
	p.wakeOne()
	if !p.needsHelper() {
		return then(cshim.Reply{}, nil)
	}
	p.starting++
	unlock()
	w := &worker{pool: p}
	spec := Spec{role: Helper, group: p.group, worker: w, Work: cshim.Work{Body: w.begin}}
	spec.Flags, spec.Name = AutoRelease|Background, "thread-pool"
	if p.finalizes {
		spec.Name = "finalizer"
	}
	return create(c, spec, new(Handle), func(t *Thread, err error) cshim.Step {
		lock()
		if t == nil {
			p.startFailed()
		}
		return then(cshim.Reply{Abandoned: c.Abandoned()}, err)
	})
}

// startFailed wakes the waiters that counted on the helper, so that they try to start one
// themselves. Those that lent their place need not if another helper will come to the queue.
func (p *pool) startFailed() {
	p.starting--
	p.group.changed.fire()
	if p.running+p.free+p.starting == 0 {
		for e := p.queue.Front(); e != nil; e = e.Next() {
			job := e.Value.(*Call)
			for _, t := range job.lenders {
				t.takePlaceBack()
			}
			job.ended.fire()
		}
	}
	p.group.disposeIfUnused()
}

// deserted reports whether no helper will come to the queue.
func (p *pool) deserted() bool { return p.helpers+p.starting == 0 }

// discardQueue cancels the jobs that have not begun.
func (p *pool) discardQueue() { p.failQueue(cshim.Cancelled, "") }

func (p *pool) failQueue(outcome cshim.Outcome, failure string) {
	for p.queue.Len() > 0 {
		job := p.queue.Front().Value.(*Call)
		p.unqueue(job)
		job.complete(outcome, 0, failure)
	}
}

func (p *pool) close() {
	p.closed = true
	p.work.fire()
}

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

// giveUpIfDeserted fails the calls that would otherwise wait for ever. Finalizers stay queued, and
// whoever waits for them tries again.
func (p *pool) giveUpIfDeserted(err error) {
	if err == nil || !p.deserted() {
		return
	}
	if !p.finalizes {
		p.failQueue(cshim.Failed, "no helper could be started: "+err.Error())
	}
	p.group.changed.fire()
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
