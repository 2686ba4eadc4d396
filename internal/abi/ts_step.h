/* How C calls Go. Implemented in cshim.
 *
 * Go must not block a host's thread, where cancellation could not reach it, nor lie beneath a
 * user's function, which may unwind. So an operation is a dialogue: C enters Go, Go answers with
 * a step for C to take, and C comes back with the reply, until the step is TS_DONE. If the thread
 * is cancelled or exits during a step, Go hears of that too, and lets go of what it held. */
#ifndef TS_STEP_H
#define TS_STEP_H

#include "ts_thread.h"

enum ts_step_kind {
    TS_DONE,
    TS_PARK,     /* until the bell rings or the deadline passes */
    TS_JOIN,     /* args: the ts_thread */
    TS_ALLOCATE, /* args: those of thread_stack_allocator.allocate */
    TS_FREE,     /* args: those of thread_stack_allocator.free */
    TS_HOOK,     /* void fn(void *) */
    TS_NOTIFY,   /* void fn(void *, int) */
    TS_CALL,     /* void *fn(void *), as a helper's job */
    TS_FINALIZE, /* void fn(void *), as a helper's job */
    TS_ENDINGS,  /* the thread's at-exit callbacks */
    TS_EXIT      /* args: the process's exit code */
};

typedef struct ts_step {
    /* The caller. */
    ts_locals *local;
    int saved_errno, cancel_state;
    uint64_t signal_mask;
    /* Go's answer. */
    uint32_t kind;
    int32_t status;
    uintptr_t ticket; /* names the Go function that takes the reply */
    uintptr_t fn, args[3];
    int64_t deadline;
    /* C's reply. */
    uintptr_t value;
    bool abandoned;
} ts_step;

/* Whether a TS_GO from a few frames further down would not be refused. */
bool ts_can_enter(void);
int ts_enter(ts_step *step);
int ts_finish(ts_step *step);

/* Runs an operation, which starts with the exported Go function go_fn(&step, ...), and gives its
 * status. errno, the signal mask and the cancellation state come back as they were. */
#define TS_GO(go_fn, ...)                                                                          \
    __extension__({                                                                                \
        ts_step step_;                                                                             \
        int refused_ = ts_enter(&step_);                                                           \
        refused_ ? refused_ : (go_fn(&step_, ##__VA_ARGS__), ts_finish(&step_));                   \
    })

/* Where a public function was called from. */
#define TS_ORIGIN ((uintptr_t)__builtin_return_address(0))

/* Runs the operation that `ticket` names and gives its status. */
int ts_operate(uintptr_t ticket);
/* The same, as a thread's function. */
void *ts_serve(void *ticket);

#endif
