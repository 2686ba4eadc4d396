/* Makes one chosen acquiring call fail. libc's functions are replaced, and system calls, which Go
 * makes without libc, are caught by seccomp. */
#ifndef INJECT_H
#define INJECT_H

#include "check.h"

/* Covers the calling thread and those that it starts from now on. */
void watch_system_calls(void);

/* The nth acquiring call fails; with `lasting`, so does each later one until a `disarm`. Only the
 * calls that a thread makes between its `arm` and `disarm` count, and one thread does so at a time.
 */
void plan_fault(int nth, bool lasting);
void arm(void);
void disarm(void);

/* Runs a statement whose own calls do not count. */
#define UNFAILING(statement)                                                                       \
    do {                                                                                           \
        bool paused_ = pause_faults();                                                             \
        statement;                                                                                 \
        if (paused_)                                                                               \
            arm();                                                                                 \
    } while (0)
bool pause_faults(void);

/* The name of the first call that failed since plan_fault, or NULL. */
const char *fault_made(void);

/* Counts an acquiring call of the host's own, and tells whether it has to fail. */
bool must_fail(const char *call);

#endif
