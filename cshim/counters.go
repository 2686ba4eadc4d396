package cshim

// #include "ts_lane.h"
import "C"

import "sync/atomic"

// Gauge counts what exists now, the most at once, and all there ever were.
type Gauge C.ts_gauge

// The gauges are in C memory, because lanes count too.
var (
	Threads = (*Gauge)(&C.ts_counts.threads)
	Stacks  = (*Gauge)(&C.ts_counts.stacks)
)

func counter(n *C.uint64_t) *uint64 { return (*uint64)(n) }

// Up counts one more.
func (g *Gauge) Up() { C.ts_count_up((*C.ts_gauge)(g)) }

// Down counts one less.
func (g *Gauge) Down() { atomic.AddUint64(counter(&g.live), ^uint64(0)) }

// Read returns the counts.
func (g *Gauge) Read() (live, peak, total uint64) {
	live = atomic.LoadUint64(counter(&g.live))
	return live, max(live, atomic.LoadUint64(counter(&g.peak))), atomic.LoadUint64(counter(&g.total))
}

// NextHandle takes a handle from the one sequence.
func NextHandle() uint64 { return atomic.AddUint64(counter(&C.ts_counts.last_handle), 1) }

// LastHandle returns the latest handle that was taken.
func LastHandle() uint64 { return atomic.LoadUint64(counter(&C.ts_counts.last_handle)) }

// LaneStarts returns how many threads were created in lanes.
func LaneStarts() uint64 { return atomic.LoadUint64(counter(&C.ts_counts.lane_starts)) }
