/* Stack overflows: the report, and recovery. Implemented in cshim; overflow.h there tells how. */
#ifndef TS_OVERFLOW_H
#define TS_OVERFLOW_H

#include "threadshim.h"
#include "ts_own_code.h"

/* A thread's part in it; all zero at the start. A thread that catches overflows has a protected
 * reserve from ts_thread.base up to ts_thread.stack_low. Only the thread itself touches this. */
typedef struct ts_overflow {
    bool reserve_open; /* the reserve is not protected from ts_locals.stack_low up */
    bool diverted;     /* system code is finishing, and will return to ts_overflow_stub */
    bool undelivered;  /* Go was called in order to panic, and has not got that far */
    uintptr_t go_sp;   /* where the C frames that Go called begin; 0 to leave for the landing */
    void *landing;     /* the jmp_buf of the innermost ts_guarded_call */
    void *escape;      /* the jmp_buf for a fault in the unwinder */
} ts_overflow;

/* Runs a thread's function or a helper's job. After a caught overflow it marks the thread as failed
 * and returns NULL. */
void *ts_guarded_call(thread_fn fn, void *arg);

#endif
