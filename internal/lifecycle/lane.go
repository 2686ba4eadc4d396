package lifecycle

import (
	"iter"
	"math/bits"

	"github.com/threadshim/threadshim/cshim"
	"github.com/threadshim/threadshim/pthreadstack"
)

// lane is Go's side of a cshim.Lane, in which a thread of the default group can live its whole life
// without a record. Code that looks at one thread gets its record from lookUp. Code that looks at all
// of them calls gather first. Everything here needs the lock, unless it says otherwise.
type lane struct {
	number int
	stack  *pthreadstack.Stack // nil in a lane for attaching
	sizes  cshim.Sizes
}

var (
	lanes     [2 * cshim.Lanes]lane
	openLanes uint64 // a bit for each
)

func init() {
	for i := range lanes {
		lanes[i].number = i
	}
	cshim.Hooks.LaneSpawned, cshim.Hooks.LaneJoined = laneSpawned, laneJoined
}

func creatingLane(c *cshim.Caller) *lane  { return &lanes[c.Lane()] }
func attachingLane(c *cshim.Caller) *lane { return &lanes[cshim.Lanes+c.Lane()] }

func (l *lane) native() *cshim.Lane { return cshim.LaneAt(l.number) }

// lanesAllowed reports whether a new member of the default group would be nobody's concern.
func lanesAllowed() bool {
	return !defaultGroup.closed && !defaultGroup.stopRequested && defaultGroup.shutdowns == 0
}

// openForCreate takes the lock, and reports whether the lane took the stack over. Only the reaper's
// next round would notice a thread in it that nobody joins, so there has to be one.
func (l *lane) openForCreate(stack *pthreadstack.Stack, sizes cshim.Sizes) bool {
	var mending cshim.Mending
	mending.Size, mending.Executable = stacks.Mending(stack)
	lock()
	defer unlock()
	if !lanesAllowed() || cshim.ReaperAsleep() || !l.native().Open(memoryOf(stack), sizes, mending) {
		return false
	}
	l.stack, l.sizes, reaper.busy = stack, sizes, true
	openLanes |= 1 << l.number
	return true
}

func (l *lane) openForAttach() {
	if lanesAllowed() && l.native().Open(cshim.Memory{}, cshim.Sizes{}, cshim.Mending{}) {
		openLanes |= 1 << l.number
	}
}

// eachOpenLane allows for lanes that are shut meanwhile.
func eachOpenLane() iter.Seq[*lane] {
	return func(yield func(*lane) bool) {
		for left := openLanes; left != 0; left &= (left - 1) & openLanes {
			if !yield(&lanes[bits.TrailingZeros64(left)]) {
				return
			}
		}
	}
}

// gather gives every thread a record, and the lanes' idle stacks to the cache.
func gather() {
	for l := range eachOpenLane() {
		l.shut(false)
	}
}

// gatherOne gives the thread a record if it is in a lane.
func gatherOne(h Handle) {
	for l := range eachOpenLane() {
		if h != 0 && l.native().Handle() == uint64(h) {
			l.shut(false)
		}
	}
}

// gatherMembers is gather for one group. Call it after a change that ends lanesAllowed: it also
// turns away the threads that are just moving in.
func (g *Group) gatherMembers() {
	if g != defaultGroup {
		return
	}
	for l := range eachOpenLane() {
		l.shut(true)
	}
}

// freeLaneStack takes the lock, and reports whether it moved a stack from an idle lane to the cache.
func freeLaneStack(layout pthreadstack.Layout) bool {
	lock()
	defer unlock()
	for l := range eachOpenLane() {
		if l.stack != nil && l.stack.Layout() == layout && l.native().ShutIfEmpty() {
			l.vacate(cshim.Tenant{})
			return true
		}
	}
	return false
}

func (l *lane) shut(must bool) {
	reaper.busy = reaper.busy || l.stack != nil
	if tenant, shut := l.native().Shut(must); shut {
		l.vacate(tenant)
	}
}

// vacate takes over what a lane held when it was shut. C has counted the thread already.
func (l *lane) vacate(tenant cshim.Tenant) {
	stack := l.stack
	l.stack = nil
	openLanes &^= 1 << l.number
	if tenant.Thread == nil {
		if stack != nil {
			stacks.Put(stack, cshim.Now())
		}
		return
	}

	var t *Thread
	if stack == nil {
		t = attachedThread(tenant.Thread, tenant.Origin)
		t.first.attaches = 1
	} else {
		t = &Thread{
			name: tenant.Thread.Name(), role: Secondary, state: StateRunning, origin: tenant.Origin,
			native: tenant.Thread, stack: stack, stackSize: stack.Layout().Usable, guardSize: stack.Layout().Guard,
			plain: new(l.sizes), spawning: tenant.Spawning, claimed: tenant.Spawning || tenant.Joining,
		}
		t.handle, t.joining = Handle(tenant.Thread.Handle()), tenant.Joining
	}
	t.born, registry.records[t.handle] = tenant.Born, t
	t.openScope(defaultGroup, t.adopted())
	if tenant.Finished {
		t.noteFinished()
	}
	if tenant.Joining && tenant.Creator != 0 {
		lookUp(Handle(tenant.Creator)).(*Thread).setWaitsFor(&t.fate)
	}
}

func laneSpawned(h uint64, err error) error {
	lock()
	t := lookUp(Handle(h)).(*Thread)
	stack := t.stack
	err = t.spawned(err)
	unlock()
	if err != nil {
		stacks.Discard(stack)
	}
	return err
}

func laneJoined(c *cshim.Caller, h uint64, joined cshim.Reply, result *uintptr) cshim.Step {
	lock()
	w := &waiter{caller: c, self: threadOf(c.Self()), target: lookUp(Handle(h)).(*Thread), deadline: cshim.Forever, result: result}
	unlock()
	return w.joined(joined)
}
