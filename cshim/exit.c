/* The exit funnel, which every managed thread goes through however it ends. */
#include "_cgo_export.h"
#include "ts_step.h"

ts_thread *ts_finished;

/* The thread is not dead yet, only past its function. Whoever joins it frees what it holds. */
static void announce(ts_thread *self) {
    self->next_finished = __atomic_load_n(&ts_finished, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&ts_finished, &self->next_finished, self, true,
                                        __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) {
    }
    uint32_t phase = __atomic_fetch_or(&self->phase, TS_FINISHED, __ATOMIC_SEQ_CST);
    if (phase & TS_WATCHED || __atomic_load_n(&ts_reaper.asleep, __ATOMIC_SEQ_CST))
        ts_reaper_ring();
}

void ts_funnel(void *thread) {
    ts_thread *self = thread;
    bool attached = self->attached;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    if (self->scopes > 0)
        TS_GO(tsGoEnding); /* the last detach of an attached thread frees `self` */
    if (!attached)
        announce(self);
}

void ts_exit(void *result) {
    ts_thread *self = ts_local.self;
    if (self && self->outcome == THREAD_OUTCOME_NONE) {
        self->result = (uintptr_t)result;
        self->outcome = THREAD_OUTCOME_EXITED;
    }
    pthread_exit(result);
}
