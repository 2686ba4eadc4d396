package lifecycle

import (
	"container/list"
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/cshim"
)

// Call is a job for a group's helpers: an asynchronous call, or a finalizer, which has no handle.
type Call struct {
	fate
	work    cshim.Callback
	pool    *pool
	queued  *list.Element // until it begins
	worker  *worker       // while it runs
	lenders []*Thread     // helpers that wait for it
}

func (*Call) kind() string { return "call" }

// String names the call in a message.
func (job *Call) String() string { return fmt.Sprintf("call %d", job.handle) }

func (job *Call) complete(outcome cshim.Outcome, result uintptr, failure string) {
	job.outcome, job.result, job.failure, job.worker = outcome, result, failure, nil
	job.work.Release()
	job.pool.done++
	registry.callsPending--
	// They go on before any queued call does, which keeps a tree of calls from taking a thread a leaf.
	for _, t := range job.lenders {
		t.takePlaceBack()
	}
	if job.pool.finalizes {
		job.pool.group.changed.fire()
	} else {
		conclude(job)
	}
}

// BeginCall queues a call, and stores its handle in *out before it runs. Unless there is an error,
// the call takes the callback over.
func BeginCall(c *cshim.Caller, group Handle, work cshim.Callback, out *Handle) cshim.Step {
	return inGroup(c, group, func(_ *Thread, g *Group) cshim.Step {
		job := &Call{work: work}
		if !g.calls.closed {
			job.handle = nextHandle()
			registry.records[job.handle], *out = job, job.handle
		}
		return g.calls.submit(c, job, out)
	})
}

// Finalize queues a finalizer, which takes the callback over unless there is an error.
func Finalize(c *cshim.Caller, group Handle, work cshim.Callback) cshim.Step {
	return inGroup(c, group, func(_ *Thread, g *Group) cshim.Step {
		return g.finalizers.submit(c, &Call{work: work}, new(Handle))
	})
}

func (p *pool) submit(c *cshim.Caller, job *Call, out *Handle) cshim.Step {
	if p.closed {
		return finish(p.group.errClosed())
	}
	p.push(job)
	return p.staff(c, func(_ cshim.Reply, err error) cshim.Step {
		if err == nil || job.queued == nil || p.running+p.free+p.starting > 0 {
			return finish(nil)
		}
		p.unqueue(job)
		job.work, job.released, *out = cshim.Callback{}, true, 0
		job.complete(cshim.Cancelled, 0, "")
		p.giveUpIfDeserted(err)
		return finish(err)
	})
}

// WaitForFinalizers waits for the finalizers that are queued now.
func WaitForFinalizers(c *cshim.Caller, group Handle, patience *Patience) cshim.Step {
	return inGroup(c, group, func(self *Thread, g *Group) cshim.Step {
		p, target := &g.finalizers, g.finalizers.queued
		if self.finalizesFor(g) {
			return finish(Errorf(unix.EDEADLK, "a finalizer cannot wait for the finalizers"))
		}
		var next func(cshim.Reply, error) cshim.Step
		next = func(r cshim.Reply, err error) cshim.Step {
			switch {
			case r.Abandoned || err != nil || p.done >= target:
			case patience.Deadline.Passed():
				err = Errorf(unix.ETIMEDOUT, "%v: %d finalizers are still pending", g, target-p.done)
			case self.canLend():
				return self.lendPlace(c, next)
			case p.needsHelper():
				return p.staff(c, next)
			default:
				return patience.await(c, &g.changed, cshim.Forever, func(r cshim.Reply) cshim.Step { return next(r, nil) })
			}
			self.takePlaceBack()
			return finish(err)
		}
		return next(cshim.Reply{}, nil)
	})
}
