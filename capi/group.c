/* The public functions for groups and their helpers. They continue in group.go. */
#include "_cgo_export.h"
#include "ts_step.h"

int thread_group_create(thread_group_handle *out, const thread_group_options *options) {
    if (out)
        *out = 0;
    return TS_GO(tsGoGroupCreate, out, (thread_group_options *)options);
}

int thread_group_request_stop(thread_group_handle group) {
    return TS_GO(tsGoGroupRequestStop, group);
}

int thread_group_shutdown(thread_group_handle group, int64_t timeout_ms) {
    return TS_GO(tsGoGroupShutdown, group, timeout_ms);
}

int thread_group_release(thread_group_handle group) {
    return TS_GO(tsGoGroupRelease, group);
}

int thread_group_at_exit(thread_group_handle group, void (*hook)(void *), void *arg) {
    return TS_GO(tsGoGroupAtExit, group, (uintptr_t)hook, (uintptr_t)arg);
}

int thread_run_main(int *exit_code, const thread_options *options, int (*main_fn)(void *),
                    void *arg) {
    return TS_GO(tsGoRunMain, exit_code, (thread_options *)options, (uintptr_t)main_fn,
                 (uintptr_t)arg, TS_ORIGIN);
}

int thread_request_exit(thread_group_handle group, int exit_code) {
    return TS_GO(tsGoRequestExit, group, exit_code);
}

int thread_call_begin(thread_call_handle *out, thread_group_handle group, thread_fn fn, void *arg) {
    if (out)
        *out = 0;
    return TS_GO(tsGoCallBegin, out, group, (uintptr_t)fn, (uintptr_t)arg);
}

int thread_call_end(thread_call_handle call, void **result) {
    return TS_GO(tsGoCallEnd, call, (GoUintptr *)result);
}

int thread_call_release(thread_call_handle call) {
    return TS_GO(tsGoCallRelease, call);
}

int thread_finalize(thread_group_handle group, void (*fn)(void *), void *arg) {
    return TS_GO(tsGoFinalize, group, (uintptr_t)fn, (uintptr_t)arg);
}

int thread_finalize_wait(thread_group_handle group, int64_t timeout_ms) {
    return TS_GO(tsGoFinalizeWait, group, timeout_ms);
}
