package lifecycle

import (
	"slices"

	"github.com/threadshim/threadshim/cshim"
)

// event is something that threads in C can park on. It keeps no state of its own: a waiter checks
// its condition, and checks again when it wakes. All its methods need the lock.
type event struct{ parked []*cshim.Bell }

// await returns the step that parks the caller. The lock is held again when then runs, and then
// must release it.
func (e *event) await(c *cshim.Caller, deadline cshim.Deadline, then cshim.Then) cshim.Step {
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
	for _, bell := range e.parked {
		bell.Set()
	}
	registry.toWake = append(registry.toWake, e.parked...)
	e.parked = e.parked[:0]
}
