/* threadshim, with its default options. */
#include <threadshim.h>
#include <windows.h>

#include "bench.h"

#define SUCCEED(call)                                                                              \
    ((call) == 0 ? (void)0 : check_failed(__FILE__, __LINE__, thread_last_error()))

static uintptr_t start(struct task *task) {
    thread_handle thread;
    SUCCEED(thread_create(&thread, NULL, run_task, task));
    return thread;
}

static void join(uintptr_t thread) {
    SUCCEED(thread_join(thread, NULL));
}

static void call_all(struct task *tasks, int count) {
    thread_call_handle calls[count];
    for (int i = 0; i < count; i++)
        SUCCEED(thread_call_begin(&calls[i], 0, run_task, &tasks[i]));
    for (int i = 0; i < count; i++)
        SUCCEED(thread_call_end(calls[i], NULL));
}

static void attach_and_detach(void) {
    SUCCEED(thread_attach(NULL));
    SUCCEED(thread_detach());
}

static long numbers(void) {
    return draw_numbers(crt_rand);
}

static long tokens(void) {
    return split_lines(crt_strtok);
}

static CRITICAL_SECTION section;

static void enter(void) {
    EnterCriticalSection(&section);
}

static void leave(void) {
    LeaveCriticalSection(&section);
}

static long locks(void) {
    InitializeCriticalSection(&section);
    long count = count_under_lock(enter, leave);
    DeleteCriticalSection(&section);
    return count;
}

static long stacks_cached(void) {
    thread_stats stats = THREAD_STATS_INIT;
    SUCCEED(thread_get_stats(&stats));
    return stats.stacks_cached;
}

const struct peer peer = {
    .version = threadshim_version,
    .start = start,
    .join = join,
    .call_all = call_all,
    .attach_and_detach = attach_and_detach,
    .rand = numbers,
    .strtok = tokens,
    .lock = locks,
    .stacks_cached = stacks_cached,
};
