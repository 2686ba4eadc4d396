package capi

// #include "ts_step.h"
import "C"

import "github.com/threadshim/threadshim/internal/lifecycle"

//export tsGoGetInfo
func tsGoGetInfo(step *C.ts_step, h C.uint64_t, user *C.thread_info) {
	done(step, writeStruct(user, "thread_info", func(c *C.thread_info) error {
		info, err := lifecycle.GetInfo(lifecycle.Handle(h))
		c.flags, c.handle = C.uint32_t(info.Flags), C.thread_handle(info.Handle)
		c.role, c.state, c.outcome = C.uint32_t(info.Role), C.uint32_t(info.State), C.uint32_t(info.Outcome)
		c.tid, c.pthread = C.int32_t(info.TID), C.uint64_t(info.Pthread)
		c.age_ms = C.uint64_t(info.Age.Milliseconds())
		*asInteger(&c.result) = info.Result
		*asInteger(&c.stack_low), *asInteger(&c.stack_high) = info.StackLow, info.StackHigh
		c.stack_size, c.guard_size = C.size_t(info.StackSize), C.size_t(info.GuardSize)
		c.group, c.stack_peak = C.thread_group_handle(info.Group), C.size_t(info.StackPeak)
		putString(c.name[:], info.Name)
		putString(c.failure[:], info.Failure)
		return err
	}))
}

//export tsGoGetStats
func tsGoGetStats(step *C.ts_step, user *C.thread_stats) {
	done(step, writeStruct(user, "thread_stats", func(c *C.thread_stats) error {
		stats := lifecycle.GetStats()
		c.threads_live, c.threads_peak, c.threads_total = gauge(stats.Threads)
		c.stacks_live, c.stacks_peak, c.stacks_total = gauge(stats.Stacks)
		c.states_live, c.states_peak, c.states_total = gauge(stats.States)
		c.handles_live = C.uint64_t(stats.Handles)
		c.stacks_cached, c.stacks_reused = C.uint64_t(stats.StacksCached), C.uint64_t(stats.StacksReused)
		c.allocator_fallbacks = C.uint64_t(stats.AllocatorFallbacks)
		c.groups_live, c.helpers_live = C.uint64_t(stats.Groups), C.uint64_t(stats.Helpers)
		c.calls_pending, c.overflows_caught = C.uint64_t(stats.CallsPending), C.uint64_t(stats.OverflowsCaught)
		return nil
	}))
}

//export tsGoDump
func tsGoDump(step *C.ts_step, fd C.int) { done(step, lifecycle.WriteDump(int(fd))) }

func gauge(g lifecycle.Gauge) (live, peak, total C.uint64_t) {
	return C.uint64_t(g.Live), C.uint64_t(g.Peak), C.uint64_t(g.Total)
}
