package lifecycle

import (
	"slices"

	"github.com/threadshim/threadshim/cshim"
)

// event is something that threads in C can park on. It keeps no state of its own: a waiter checks
// its condition, and checks again when it wakes. All its methods need the lock.
type event struct{ parked []*cshim.Bell }

// await releases the lock and returns the step that parks the caller. The lock is held again when
// then runs.
func (e *event) await(c *cshim.Caller, deadline cshim.Deadline, then cshim.Then) cshim.Step {
	defer unlock()
	bell := c.Bell()
	bell.Reset()
	e.parked = append(e.parked, bell)
	return cshim.Park(deadline, func(r cshim.Reply) cshim.Step {
		lock()
		if i := slices.Index(e.parked, bell); i >= 0 {
			e.parked = slices.Delete(e.parked, i, i+1)
		}
		return then(r)
	})
}

// fire wakes every parked thread.
func (e *event) fire() {
	for e.fireLatest() {
	}
}

// fireLatest wakes the thread that parked last, and reports whether there was one.
func (e *event) fireLatest() bool {
	last := len(e.parked) - 1
	if last < 0 {
		return false
	}
	e.parked[last].Set()
	registry.toWake = append(registry.toWake, e.parked[last])
	e.parked = e.parked[:last]
	return true
}

// Patience is a deadline that a Go context can bring forward. It serves one wait at a time.
type Patience struct {
	Deadline cshim.Deadline
	awaited  *event
}

// RunOut makes the deadline pass now.
func (p *Patience) RunOut() {
	lock()
	defer unlock()
	p.Deadline = 0
	if p.awaited != nil {
		p.awaited.fire()
	}
}

// await is event.await, until the patience runs out or the limit passes.
func (p *Patience) await(c *cshim.Caller, e *event, limit cshim.Deadline, then cshim.Then) cshim.Step {
	p.awaited = e
	return e.await(c, p.Deadline.Earlier(limit), then)
}
