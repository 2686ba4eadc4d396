package lifecycle

import (
	"cmp"
	"time"

	"github.com/threadshim/threadshim/crtstate"
	"github.com/threadshim/threadshim/cshim"
)

// Info is a snapshot of a thread; see thread_info.
type Info struct {
	Handle                          Handle
	Group                           Handle
	Name, Failure                   string
	Flags                           Flags
	Role                            Role
	State                           State
	Outcome                         cshim.Outcome
	Result                          uintptr
	Pthread                         uint64
	TID                             int32
	Age                             time.Duration
	StackLow, StackHigh             uintptr
	StackSize, GuardSize, StackPeak uintptr
}

// GetInfo returns a snapshot of the thread.
func GetInfo(h Handle) (info Info, err error) {
	err = with(h, func(t *Thread) error {
		noteFinished()
		info = t.info()
		return nil
	})
	return info, err
}

func (t *Thread) info() Info {
	info := Info{
		Handle: t.handle, Name: t.name, Failure: t.failure, Flags: t.flags &^ (Suspended | attachFlags), StackPeak: t.stackPeak,
		Role: t.role, State: t.state,
		TID: t.tid, Age: cshim.Now() - t.born, StackSize: t.stackSize, GuardSize: t.guardSize,
	}
	s := cmp.Or(t.scope, &t.first)
	if info.Group = s.group.handle; s.background {
		info.Flags |= Background
	} else {
		info.Flags |= Foreground
	}
	switch t.state {
	case StateSuspended:
		info.Flags |= Suspended
	case StateEnded:
		info.Age, info.Outcome, info.Result = t.died-t.born, t.outcome, t.result
	}
	if t.released && !t.adopted() {
		info.Flags |= AutoRelease
	}
	if t.native != nil {
		info.Pthread, info.TID = t.native.IDs()
		info.StackLow, info.StackHigh = t.native.Stack()
		if t.flags&MeasureStack != 0 {
			info.StackPeak = t.depth()
		}
	}
	return info
}

// Gauge counts what exists now, the most at once, and all there ever were.
type Gauge struct{ Live, Peak, Total uint64 }

// Stats holds the counters of the process; see thread_stats.
type Stats struct {
	Threads, Stacks, States             Gauge
	Handles                             uint64
	StacksCached, StacksReused          uint64
	Groups, Helpers, CallsPending       uint64
	AllocatorFallbacks, OverflowsCaught uint64
}

// GetStats returns the counters.
func GetStats() Stats {
	lock()
	defer unlock()
	gather()
	cached, reused := stacks.Counts()
	stats := Stats{
		Handles: uint64(len(registry.records) - 1), // but for the default group
		Groups:  registry.groups, Helpers: registry.helpers, CallsPending: registry.callsPending, OverflowsCaught: registry.overflowsCaught,
		StacksCached: uint64(cached), StacksReused: reused + cshim.LaneStarts(), AllocatorFallbacks: registry.allocatorFallbacks,
	}
	stats.Threads.Live, stats.Threads.Peak, stats.Threads.Total = cshim.Threads.Read()
	stats.Stacks.Live, stats.Stacks.Peak, stats.Stacks.Total = cshim.Stacks.Read()
	stats.States.Live, stats.States.Peak, stats.States.Total = crtstate.Counts()
	return stats
}
