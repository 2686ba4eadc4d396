package lifecycle

import (
	"fmt"

	"github.com/threadshim/threadshim/cshim"
	"github.com/threadshim/threadshim/pthreadstack"
)

var stacks pthreadstack.Cache

// dying holds the threads that have been through the exit funnel and are not reclaimed yet.
var dying bag[*Thread]

func noteFinished() {
	for native := range cshim.TakeFinished() {
		threadOf(native).noteFinished()
	}
}

func (t *Thread) noteFinished() {
	dying.add(t)
	t.state = StateEnding
	reaper.busy = true
}

// watch has the reaper notice a thread's end at once rather than on its next round.
func watch(target task) {
	if t, ok := target.(*Thread); ok && !t.adopted() && t.native != nil {
		t.native.Watch()
	}
}

// claimIfDead claims the thread if it is dead and nobody else has. The caller must reclaim it.
func (t *Thread) claimIfDead() bool {
	noteFinished()
	if t.claimed || t.state != StateEnding || !t.native.TryJoin() {
		return false
	}
	t.claimed = true
	return true
}

// dropNative frees the C half and the state of a thread that is dead or never started.
func (t *Thread) dropNative() {
	_, t.tid = t.native.IDs()
	if !t.failed() {
		t.outcome, t.result = t.native.Outcome()
	}
	t.work.Release()
	t.native.Free()
	t.native, t.stack = nil, nil
	cshim.Stacks.Down()
}

// reclaim is the one place that gives back what a dead, claimed thread held. It is called with the
// lock held, lets go of it in between, and calls then with the lock held again.
func (t *Thread) reclaim(then cshim.Then) cshim.Step {
	noteFinished()
	stack, forLane, scrub := t.stack, t.lane, t.flags&ScrubStack != 0
	unfit := scrub || t.native.ReserveOpen()
	if t.flags&MeasureStack != 0 {
		t.stackPeak = t.depth()
		endedUsage.add(t.name, t.stackPeak, t.stackSize)
	}
	t.state = StateEnding
	t.dropNative()
	unlock()

	if stack.Borrowed() {
		return giveBack(stack, t.allocator, scrub, func(r cshim.Reply) cshim.Step { return t.reclaimed(r, then) })
	}
	switch {
	case unfit:
		stacks.Discard(stack)
	case forLane == nil || !forLane.openForCreate(stack, *t.plain):
		stacks.Put(stack, cshim.Now())
	}
	return t.reclaimed(cshim.Reply{}, then)
}

func (t *Thread) reclaimed(r cshim.Reply, then cshim.Then) cshim.Step {
	lock()
	dying.remove(t)
	t.end()
	return then(r)
}

// giveBack returns a borrowed stack to its allocator. It is called without the lock.
func giveBack(stack *pthreadstack.Stack, allocator *cshim.Allocator, scrub bool, then cshim.Then) cshim.Step {
	block := stack.Block()
	cshim.Recycle(block.Low, block.Size())
	if err := stack.Unguard(); err != nil {
		// The allocator's next user would crash on it, which is worse than a leak.
		report(fmt.Sprintf("keeping the stack at %#x, whose guard cannot be lifted: %v", block.Low, err))
		return then(cshim.Reply{})
	}
	if scrub {
		stack.Wipe()
	}
	return allocator.Free(block.Low, block.Size(), then)
}

// reclaimForReuse is how many dying threads a start looks at before it maps a new stack.
const reclaimForReuse, everyThread = 16, 1 << 30

// reclaimDead looks at up to limit dying threads, and reclaims the dead ones whose stacks need no
// callback. With everyThread it shuts the lanes first. It takes the lock, and returns how many it
// reclaimed.
func reclaimDead(limit int) (count int) {
	lock()
	defer unlock()
	if limit == everyThread {
		gather()
	}
	noteFinished()
	// Backwards, because a thread that leaves is replaced by the last one.
	for i := len(dying) - 1; i >= 0 && limit > 0; i, limit = min(i, len(dying))-1, limit-1 {
		if t := dying[i]; t.allocator == nil && t.claimIfDead() {
			t.reclaim(func(cshim.Reply) cshim.Step { return cshim.Step{} })
			count++
		}
	}
	return count
}

// reclaimAllDead reclaims every dead thread. It takes the lock, and calls then with it held.
func reclaimAllDead(then cshim.Then) cshim.Step {
	reclaimDead(everyThread)
	lock()
	gather() // the reaper must not sleep on a lane that was opened meanwhile
	for _, t := range dying {
		if t.allocator != nil && t.claimIfDead() {
			return t.reclaim(func(r cshim.Reply) cshim.Step {
				if r.Abandoned {
					return then(r)
				}
				unlock()
				return reclaimAllDead(then)
			})
		}
	}
	return then(cshim.Reply{})
}

// Trim reclaims the threads that are dead and empties the cache.
func Trim() cshim.Step {
	return reclaimAllDead(func(cshim.Reply) cshim.Step {
		unlock()
		stacks.Trim()
		return cshim.Done(nil)
	})
}
