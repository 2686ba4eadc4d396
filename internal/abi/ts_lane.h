/* Lanes: permissions that Go gives ahead, so that a plain create, join, attach or detach need not
 * enter it. Implemented in cshim.
 *
 * Go opens a lane after such an operation went the long way. One thread at a time then lives in it,
 * unknown to Go. As soon as Go has a reason to know, it shuts the lane and registers that thread,
 * and whatever C was doing there goes on in Go. Each change is one exchange of the lane's word. */
#ifndef TS_LANE_H
#define TS_LANE_H

#include "ts_thread.h"

/* A lane's word is a phase and, from TS_LANE_SPAWNING on, the thread's handle above it. */
enum {
    TS_LANE_SHUT,
    TS_LANE_OPEN,
    TS_LANE_FILLING,  /* C prepares a thread, and has not touched the stack yet */
    TS_LANE_VOID,     /* shut while filling; Go leaves it alone until C has seen that */
    TS_LANE_SPAWNING, /* in pthread_create */
    TS_LANE_RUNNING,
    TS_LANE_JOINING, /* in pthread_join */
    TS_LANE_PHASE = 7,
    TS_LANE_FINISHED = 8, /* the thread has been through the exit funnel */
    TS_LANE_HANDLE_SHIFT = 4
};

typedef struct ts_lane {
    uint64_t word;
    ts_thread *thread;
    uintptr_t origin;
    int64_t born;
    thread_handle creator; /* 0 if that is not managed. No other managed thread joins in here. */
    /* For creating: the options that the stack was made for, and a thread that is laid out on it.
     */
    size_t stack_size, guard_size, default_stack_size;
    size_t mend_size; /* where another runtime may leave a guard of its own; see pthreadstack */
    int protection;
    ts_thread model;
} ts_lane;

/* A thread uses lane number ts_locals.lane - 1 for creating, and TS_LANES more for attaching. */
enum { TS_LANES = 32 };
extern ts_lane ts_lanes[2 * TS_LANES];

/* What both sides count. */
typedef struct ts_gauge {
    uint64_t live, peak, total;
} ts_gauge;
typedef struct ts_counters {
    uint64_t last_handle, lane_starts;
    ts_gauge threads, stacks;
} ts_counters;
extern ts_counters ts_counts;
void ts_count_up(ts_gauge *gauge);

/* Each gives the public function's status, or TS_NO_LANE if it has done nothing. */
enum { TS_NO_LANE = -1 };
int ts_lane_create(thread_handle *out, const thread_options *options, thread_fn fn, void *arg,
                   uintptr_t origin);
int ts_lane_join(thread_handle handle, void **result);
int ts_lane_attach(const thread_options *options, uintptr_t origin);
int ts_lane_detach(void);

/* For the exit funnel. False if Go knows the thread, and must be told in the ordinary way. */
bool ts_lane_finish(const ts_thread *self);

#endif
