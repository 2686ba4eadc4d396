/* The exit funnel, which every managed thread goes through however it ends. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <unwind.h>

#include "_cgo_export.h"
#include "ts_checkers.h"
#include "ts_lane.h"
#include "ts_step.h"

ts_thread *ts_finished;
uint32_t ts_report_at_exit;

/* The thread is not dead yet, only past its function. Whoever joins it frees what it holds. */
static void list_as_finished(ts_thread *self) {
    self->next_finished = __atomic_load_n(&ts_finished, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&ts_finished, &self->next_finished, self, true,
                                        __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) {
    }
}

static void announce(ts_thread *self) {
    if (!ts_lane_finish(self))
        list_as_finished(self);
    uint32_t phase = __atomic_fetch_or(&self->phase, TS_FINISHED, __ATOMIC_SEQ_CST);
    if (phase & TS_WATCHED || __atomic_load_n(&ts_reaper.asleep, __ATOMIC_SEQ_CST))
        ts_reaper_ring();
}

/* Each part crosses itself off before it runs a callback. */
static void wind_up(ts_thread *self) {
    bool attached = self->attached;
    if (self->scopes > 0)
        TS_GO(tsGoDetachAll);
    if (attached) /* its last detach did the rest, and freed `self` */
        return;
    ts_run_endings(self);
    if (self->scopes > 0) /* a callback attached */
        TS_GO(tsGoDetachAll);
    if (self->started && self->on_end) {
        self->started = false;
        ((void (*)(void *))self->on_end)((void *)self->on_end_arg);
    }
    if (self->failed) {
        self->failed = false;
        TS_GO(tsGoFailed);
    }
    announce(self);
}

void ts_funnel(void *unused) {
    ts_thread *self = ts_local.self;
    if (!self || __atomic_load_n(&self->phase, __ATOMIC_RELAXED) & TS_FINISHED)
        return;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    ts_checkers_unwound();
    pthread_cleanup_push(ts_funnel, unused); /* a callback may end the thread once more */
    wind_up(self);
    pthread_cleanup_pop(0);
}

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *frame, void *last) {
    *(uintptr_t *)last = _Unwind_GetIP(frame);
    return _URC_NO_REASON;
}

/* A stack of C frames unwinds to its end, where the address is 0. Go's frames have no tables. */
static bool may_have_go_frames(void) {
    uintptr_t last = 0;
    _Unwind_Backtrace(note_frame, &last);
    return last != 0;
}

/* A host's signal handler must not run on Go's small stack. */
static bool was_called_by_go(void) {
    uint64_t mask = ts_mask_signals(SIG_BLOCK, TS_HOST_SIGNALS);
    bool called = tsGoExitAcrossGo(0);
    ts_mask_signals(SIG_SETMASK, mask);
    return called;
}

void ts_die(const char *why) {
    dprintf(STDERR_FILENO, "threadshim: %s\n", why);
    signal(SIGABRT, SIG_DFL); /* Go's handler would bury that line under its own report */
    abort();
}

void ts_exit(void *result, bool failed) {
    ts_thread *self = ts_local.self;
    if (self && self->outcome == THREAD_OUTCOME_NONE) {
        self->result = (uintptr_t)result;
        self->outcome = THREAD_OUTCOME_EXITED;
    }
    if (ts_forked)
        pthread_exit(result);
    if (ts_local.go_callbacks > 0)
        tsGoExitAcrossGo(ts_local.go_callbacks); /* panics, for the Go API to recover */
    if (may_have_go_frames() && was_called_by_go())
        ts_die("thread_exit or thread_fail would skip the deferred calls of the Go code beneath "
               "it; return to Go instead");
    /* Go's threads would keep the process alive for ever after a pthread_exit in main. */
    if ((!self || self->attached) && ts_tid_of(pthread_self()) == getpid()) {
        failed = failed || (self && self->failed);
        ts_funnel(NULL);
        TS_GO(tsGoMainExits, failed);
        exit(failed);
    }
    pthread_exit(result);
}

__attribute__((destructor(102))) static void at_process_end(void) {
    if (__atomic_load_n(&ts_report_at_exit, __ATOMIC_RELAXED))
        TS_GO(tsGoProcessExits);
}
