package cshim

// #include "ts_lane.h"
// #include "ts_step.h"
import "C"

import (
	"cmp"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// Lane is a permission for C to create and join, or to attach and detach, without entering Go;
// ts_lane.h tells how. Only one goroutine at a time may call its methods.
type Lane C.ts_lane

// Lanes is how many there are for creating. As many for attaching follow them.
const Lanes = C.TS_LANES

// LaneAt returns a lane by its number.
func LaneAt(i int) *Lane { return (*Lane)(&C.ts_lanes[i]) }

var lanesDealt atomic.Uint32

// Lane returns the number of the caller's lane for creating. Threads take them in turn, and may share.
func (c *Caller) Lane() int {
	if c.local.lane == 0 {
		c.local.lane = C.uint8_t(1 + lanesDealt.Add(1)%Lanes)
	}
	return int(c.local.lane - 1)
}

// SetOffLanes says whether the thread must do without lanes. Call it on the thread, or before it runs.
func (t *Thread) SetOffLanes(off bool) {
	if bool(t.off_lanes) != off {
		t.off_lanes = C.bool(off)
	}
}

// Sizes is what a thread's options asked for, and what a Stack of 0 stood for at the time.
type Sizes struct{ Stack, Guard, Default uintptr }

func (l *Lane) load() uint64 { return atomic.LoadUint64(counter(&l.word)) }

// Open opens the lane if it is shut. A lane for attaching has no stack, and takes zero values.
func (l *Lane) Open(memory Memory, sizes Sizes, mending Mending) bool {
	if l.load() != C.TS_LANE_SHUT {
		return false
	}
	(*Thread)(&l.model).layOut(memory)
	l.stack_size, l.guard_size, l.default_stack_size = C.size_t(sizes.Stack), C.size_t(sizes.Guard), C.size_t(sizes.Default)
	l.mend_size, l.protection = C.size_t(mending.Size), C.int(unix.PROT_READ|unix.PROT_WRITE|unix.PROT_EXEC*bit(mending.Executable))
	atomic.StoreUint64(counter(&l.word), C.TS_LANE_OPEN)
	return true
}

// Mending is the part of a stack that each start must make usable again.
type Mending struct {
	Size       uintptr
	Executable bool
}

// Handle returns that of the thread in the lane, or 0.
func (l *Lane) Handle() uint64 { return l.load() >> C.TS_LANE_HANDLE_SHIFT }

// ShutIfEmpty shuts an open lane that nobody uses, and reports whether it did.
func (l *Lane) ShutIfEmpty() bool {
	return atomic.CompareAndSwapUint64(counter(&l.word), C.TS_LANE_OPEN, C.TS_LANE_SHUT)
}

// Tenant is the thread that was in a lane when it was shut.
type Tenant struct {
	Thread   *Thread // nil if there was none
	Born     time.Duration
	Origin   uintptr
	Creator  uint64 // 0 if that is not managed
	Spawning bool   // Hooks.LaneSpawned will follow
	Joining  bool   // by its creator, and Hooks.LaneJoined will follow
	Finished bool   // so TakeFinished will not yield it
}

// Shut shuts an open lane. Unless it must, it leaves one alone that a thread is just moving into.
func (l *Lane) Shut(must bool) (tenant Tenant, shut bool) {
	for {
		word, next := l.load(), uint64(C.TS_LANE_SHUT)
		if word == C.TS_LANE_FILLING {
			if next = C.TS_LANE_VOID; !must {
				return Tenant{}, false
			}
		}
		if !atomic.CompareAndSwapUint64(counter(&l.word), word, next) {
			continue
		}
		if word>>C.TS_LANE_HANDLE_SHIFT == 0 {
			return Tenant{}, true
		}
		phase := word & C.TS_LANE_PHASE
		return Tenant{
			Thread: (*Thread)(l.thread), Born: time.Duration(l.born), Origin: uintptr(l.origin), Creator: uint64(l.creator),
			Spawning: phase == C.TS_LANE_SPAWNING, Joining: phase == C.TS_LANE_JOINING, Finished: word&C.TS_LANE_FINISHED != 0,
		}, true
	}
}

//export tsGoLaneSpawned
func tsGoLaneSpawned(step *C.ts_step, handle C.uint64_t, code C.int, out *C.uint64_t) {
	var err error
	if code != 0 {
		err, *out = unix.Errno(code), 0
	}
	(*Caller)(step).Answer(Done(Hooks.LaneSpawned(uint64(handle), err)))
}

//export tsGoLaneJoined
func tsGoLaneJoined(step *C.ts_step, handle C.uint64_t, dead, abandoned bool, result *uintptr) {
	c := (*Caller)(step)
	c.Answer(Hooks.LaneJoined(c, uint64(handle), Reply{Value: uintptr(bit(dead)), Abandoned: abandoned}, cmp.Or(result, new(uintptr))))
}
