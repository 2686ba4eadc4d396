/* Go functions in the shape of C callbacks, so that the layers above need only one kind. */
#include "_cgo_export.h"
#include "ts_thread.h"

static void refuse_unwinding(void *unused) {
    (void)unused;
    ts_die("pthread_exit skipped the deferred calls of the Go code beneath it; use thread_exit");
}

/* The cleanup handler also mends glibc's chain after a panic has crossed a user's handler. */
static __attribute__((noinline)) uintptr_t enter(void *handle, int code) {
    volatile uintptr_t result;
    pthread_cleanup_push(refuse_unwinding, NULL);
    result = tsGoCallback((uintptr_t)handle, code);
    pthread_cleanup_pop(0);
    return result;
}

static uintptr_t call(void *handle, int code) {
    if (ts_forked)
        return 0;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    /* Go preempts and profiles its code by these. */
    uint64_t mask = ts_mask_signals(SIG_UNBLOCK, TS_SIGNAL(SIGURG) | TS_SIGNAL(SIGPROF));
    ts_local.go_callbacks++;
    uintptr_t result = enter(handle, code);
    ts_local.go_callbacks--;
    ts_mask_signals(SIG_SETMASK, mask);
    pthread_setcancelstate(cancel_state, NULL);
    return result;
}

void *ts_call_go(void *handle) {
    return (void *)call(handle, 0);
}

void ts_call_go_hook(void *handle) {
    call(handle, 0);
}

void ts_call_go_with_code(void *handle, int code) {
    call(handle, code);
}
