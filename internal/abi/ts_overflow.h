/* Stack overflows: the report, and recovery. Implemented in cshim. */
#ifndef TS_OVERFLOW_H
#define TS_OVERFLOW_H

#include "threadshim.h"

/* A thread's part in it; all zero at the start. A thread that catches overflows has a protected
 * reserve from ts_thread.base up to ts_thread.stack_low. */
typedef struct ts_overflow {
    bool reserve_open; /* the reserve is not protected now */
} ts_overflow;

/* Runs a thread's function or a helper's job. */
void *ts_guarded_call(thread_fn fn, void *arg);

#endif
