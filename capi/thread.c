/* The public functions for single threads. Those that need Go continue in thread.go or info.go. */
#include "_cgo_export.h"
#include "ts_step.h"

int thread_create(thread_handle *out, const thread_options *options, thread_fn fn, void *arg) {
    if (out)
        *out = 0;
    return TS_GO(tsGoCreate, out, (thread_options *)options, (uintptr_t)fn, (uintptr_t)arg);
}

int thread_attach(const thread_options *options) {
    return TS_GO(tsGoAttach, (thread_options *)options);
}

int thread_detach(void) {
    return TS_GO(tsGoDetach);
}

void thread_exit(void *result) {
    ts_exit(result);
}

thread_handle thread_self(void) {
    return ts_local.self ? ts_local.self->handle : 0;
}

int thread_resume(thread_handle thread) {
    return TS_GO(tsGoResume, thread);
}

int thread_wait(thread_handle thread, int64_t timeout_ms) {
    return TS_GO(tsGoWait, thread, timeout_ms);
}

int thread_join(thread_handle thread, void **result) {
    return TS_GO(tsGoJoin, thread, (GoUintptr *)result);
}

int thread_release(thread_handle thread) {
    return TS_GO(tsGoRelease, thread);
}

int thread_open_fd(thread_handle thread, int *fd) {
    if (fd)
        *fd = -1;
    return TS_GO(tsGoOpenFD, thread, fd);
}

int thread_get_info(thread_handle thread, thread_info *info) {
    return TS_GO(tsGoGetInfo, thread, info);
}

int thread_get_stats(thread_stats *stats) {
    return TS_GO(tsGoGetStats, stats);
}

int thread_trim(void) {
    return TS_GO(tsGoTrim);
}

size_t thread_stack_remaining(void) {
    return ts_stack_remaining();
}

const char *thread_last_error(void) {
    return ts_error_get();
}

const char *threadshim_version(void) {
    return THREADSHIM_VERSION;
}
