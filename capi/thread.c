/* The public functions for single threads. Those that need Go continue in thread.go or info.go. */
#include <errno.h>

#include "_cgo_export.h"
#include "ts_lane.h"
#include "ts_step.h"

int thread_create(thread_handle *out, const thread_options *options, thread_fn fn, void *arg) {
    if (out)
        *out = 0;
    int status = ts_lane_create(out, options, fn, arg, TS_ORIGIN);
    if (status != TS_NO_LANE)
        return status;
    return TS_GO(tsGoCreate, out, (thread_options *)options, (uintptr_t)fn, (uintptr_t)arg,
                 TS_ORIGIN);
}

int thread_attach(const thread_options *options) {
    int status = ts_lane_attach(options, TS_ORIGIN);
    return status != TS_NO_LANE ? status : TS_GO(tsGoAttach, (thread_options *)options, TS_ORIGIN);
}

int thread_detach(void) {
    int status = ts_lane_detach();
    return status != TS_NO_LANE ? status : TS_GO(tsGoDetach);
}

void thread_exit(void *result) {
    ts_exit(result, false);
}

void thread_fail(const char *message) {
    if (TS_GO(tsGoFail, (char *)message) != 0 && ts_local.self)
        ts_local.self->failed = true;
    ts_exit(NULL, true);
}

int thread_set_failure(const char *message) {
    return TS_GO(tsGoSetFailure, (char *)message);
}

int thread_at_exit(void (*fn)(void *), void *arg) {
    return fn ? ts_add_ending(NULL, arg, fn) : ts_error_static(EINVAL, "the callback is NULL");
}

int thread_set_data(const void *key, void *value, void (*destructor)(void *)) {
    return key ? ts_add_ending(key, value, destructor) : ts_error_static(EINVAL, "the key is NULL");
}

void *thread_get_data(const void *key) {
    return ts_find_data(key);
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
    int status = ts_lane_join(thread, result);
    return status != TS_NO_LANE ? status : TS_GO(tsGoJoin, thread, (GoUintptr *)result);
}

int thread_release(thread_handle thread) {
    return TS_GO(tsGoRelease, thread);
}

int thread_open_fd(thread_handle thread, int *fd) {
    if (fd)
        *fd = -1;
    return TS_GO(tsGoOpenFD, thread, fd);
}

int thread_request_stop(thread_handle thread) {
    return TS_GO(tsGoRequestStop, thread);
}

bool thread_stop_requested(void) {
    bool stop = ts_local.self && __atomic_load_n(&ts_local.self->stop, __ATOMIC_ACQUIRE);
    if (stop)
        ts_checkers_observe(); /* what the requester wrote */
    return stop;
}

int thread_sleep(int64_t ms) {
    if (ms < THREAD_FOREVER)
        return ts_error_static(EINVAL, "the time is negative and not THREAD_FOREVER");
    const int64_t nanoseconds = 1000 * 1000;
    bool forever = ms == THREAD_FOREVER || ms > INT64_MAX / 2 / nanoseconds;
    int saved_errno = errno;
    uint32_t never = 0;
    bool stopped = ts_wait_while(ts_local.self ? &ts_local.self->stop : &never, 0,
                                 forever ? TS_NO_DEADLINE : ts_now() + ms * nanoseconds);
    errno = saved_errno;
    if (stopped)
        ts_checkers_observe();
    return stopped ? ts_error_static(ECANCELED, "this thread was asked to stop") : 0;
}

int thread_open_stop_fd(thread_handle thread, int *fd) {
    if (fd)
        *fd = -1;
    return TS_GO(tsGoOpenStopFD, thread, fd);
}

int thread_signal(thread_handle thread, int signal_number) {
    return TS_GO(tsGoSignal, thread, signal_number);
}

int thread_set_background(thread_handle thread, bool background) {
    return TS_GO(tsGoSetBackground, thread, background);
}

int thread_get_info(thread_handle thread, thread_info *info) {
    return TS_GO(tsGoGetInfo, thread, info);
}

int thread_get_stats(thread_stats *stats) {
    return TS_GO(tsGoGetStats, stats);
}

int thread_dump(int fd) {
    return TS_GO(tsGoDump, fd);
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
