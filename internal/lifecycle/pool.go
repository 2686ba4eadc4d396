package lifecycle

import (
	"container/list"

	"github.com/threadshim/threadshim/cshim"
)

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
