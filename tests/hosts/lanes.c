/* A warm create, join, attach or detach stays out of Go. Nothing else about it may differ. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "check.h"

/* Every entry into Go turns cancellation off first. */
static __thread int entries;
int pthread_setcancelstate(int state, int *old) {
    static int (*_Atomic real)(int, int *);
    if (!real)
        real = (int (*)(int, int *))dlsym(RTLD_NEXT, "pthread_setcancelstate");
    entries++;
    return real(state, old);
}

/* Stalls the library's first look at the clock, as a busy machine may. Ages must not show it. */
int clock_gettime(clockid_t clock, struct timespec *now) {
    static atomic_flag seen = ATOMIC_FLAG_INIT;
    int status = (int)syscall(SYS_clock_gettime, clock, now);
    if (!atomic_flag_test_and_set(&seen))
        usleep(50000);
    return status;
}

static sem_t gate;

static bool created_without_go(thread_handle *out, const thread_options *o, thread_fn fn) {
    join(start(o, return_arg, NULL));
    entries = 0;
    *out = start(o, fn, NULL);
    return entries == 0;
}

static thread_fn next_fn;
static void *gated(void *arg) {
    await(&gate);
    return next_fn(arg);
}

static void finish(thread_handle thread) {
    next_fn = return_arg;
    sem_post(&gate);
    join(thread);
}

/* Starts a thread in a lane. It waits for the gate, and then runs fn. */
static thread_handle start_in_lane(const thread_options *o, thread_fn fn) {
    sem_init(&gate, 0, 0);
    thread_handle thread;
    EVENTUALLY(created_without_go(&thread, o, gated) || (finish(thread), false));
    next_fn = fn;
    return thread;
}

static bool attached_without_go(const thread_options *o) {
    entries = 0;
    OK(thread_attach(o));
    return entries == 0;
}

static void attach_in_lane(const thread_options *o) {
    EVENTUALLY(attached_without_go(o) || thread_detach());
}

static void *exit_with_7(void *arg) {
    thread_exit((char *)arg + 7);
}

static bool joined_without_go(void) {
    thread_handle thread = start_in_lane(NULL, exit_with_7);
    sem_post(&gate);
    CHECK_EQ(join(thread), 7);
    bool stayed_out = entries == 0;
    REFUSED(thread_join(thread, NULL), ESRCH, "stale");
    return stayed_out;
}

static bool detached_without_go(void) {
    attach_in_lane(NULL);
    CHECK_EQ(crt_rand(), 41);
    OK(thread_detach());
    return entries == 0;
}

CASE(a_whole_life_can_pass_without_go) {
    EVENTUALLY(joined_without_go());
    EVENTUALLY(detached_without_go());
}

CASE(a_thread_in_a_lane_can_be_looked_at) {
    thread_options options = THREAD_OPTIONS_INIT;
    options.name = "unseen";
    options.stack_size = 256 << 10;
    thread_handle thread = start_in_lane(&options, return_arg);
    thread_info info = info_of(thread);
    CHECK_TEXT(info.name, "unseen");
    CHECK_EQ(info.stack_size, 256 << 10);
    CHECK_EQ(info.flags, THREAD_FOREGROUND);
    CHECK(info.age_ms < 60000);
    CHECK(info.tid > 0);
    finish(thread);

    options.stack_size = 0;
    attach_in_lane(&options);
    FILE *file = tmpfile();
    char text[4096] = "";
    OK(thread_dump(fileno(file)));
    CHECK(pread(fileno(file), text, sizeof text - 1, 0) > 0 && strstr(text, "unseen"));
    fclose(file);
    CHECK_EQ(info_of(thread_self()).flags, THREAD_BACKGROUND);
    OK(thread_detach());
}

CASE(a_lane_serves_only_the_sizes_that_it_was_opened_for) {
    finish(start_in_lane(NULL, return_arg));
    pthread_attr_t before, larger;
    OK(pthread_getattr_default_np(&before));
    pthread_attr_init(&larger);
    pthread_attr_setstacksize(&larger, 24 << 20);
    OK(pthread_setattr_default_np(&larger));
    thread_options options = THREAD_OPTIONS_INIT;
    for (int i = 0; i < 2; i++, options.stack_size = 32 << 20) {
        thread_handle thread = start(&options, return_arg, NULL);
        CHECK_EQ(info_of(thread).stack_size, i ? 32 << 20 : 24 << 20);
        join(thread);
    }
    OK(pthread_setattr_default_np(&before));
}

static void *_Atomic stack_page;

static void *note_stack(void *arg) {
    stack_page = (void *)((uintptr_t)__builtin_frame_address(0) & -(uintptr_t)getpagesize());
    return arg;
}

SCRIPT(an_unjoined_stack_is_unmapped_with_no_further_call) {
    start_in_lane(NULL, note_stack);
    sem_post(&gate);
    EVENTUALLY(stack_page && msync(stack_page, 1, MS_ASYNC) != 0);
}

static void *leave_a_guard(void *arg) {
    char *low = (char *)__builtin_frame_address(0) - thread_stack_remaining() + 2 * getpagesize();
    *(volatile char *)low = 1;
    OK(mprotect((void *)((uintptr_t)low & -(uintptr_t)getpagesize()), 1, PROT_NONE));
    return arg;
}

SCRIPT(a_guard_that_another_runtime_leaves_is_lifted) {
    for (int i = 0; i < 100; i++)
        join(start(NULL, leave_a_guard, NULL));
}

static void *cancel_self(void *arg) {
    pthread_cancel(pthread_self());
    pthread_testcancel();
    return arg;
}

static void *detach_self(void *arg) {
    pthread_detach(pthread_self());
    return arg;
}

static void *fail(void *arg) {
    (void)arg;
    thread_fail("in a lane");
}

CASE(unusual_endings_reach_the_joiner) {
    thread_stats before = stats();
    const thread_fn endings[] = {cancel_self, fail, detach_self};
    const int codes[] = {ECANCELED, EOWNERDEAD, 0};
    for (int i = 0; i < 3; i++) {
        thread_handle thread = start_in_lane(NULL, endings[i]);
        sem_post(&gate);
        if (endings[i] == detach_self) /* glibc refuses to detach a thread that is being joined */
            usleep(2000);
        CHECK_EQ(thread_join(thread, NULL), codes[i]);
    }
    await_counters(&before);
}

static thread_handle shared;

static void *join_cancelled(void *arg) {
    shared = start_in_lane(NULL, return_arg);
    pthread_cancel(pthread_self());
    thread_join(shared, NULL);
    return arg;
}

CASE(a_cancelled_joiner_leaves_it_joinable) {
    CHECK(on_pthread(join_cancelled, NULL) == PTHREAD_CANCELED);
    finish(shared);
}

static void *wait_for_shared(void *arg) {
    (void)arg;
    return (void *)(intptr_t)thread_wait(shared, THREAD_FOREVER);
}

CASE(a_deadlock_through_a_lane_is_found) {
    for (int round = 0; round < 20; round++) {
        attach_in_lane(NULL);
        shared = thread_self();
        thread_handle thread = start_in_lane(NULL, wait_for_shared);
        sem_post(&gate);
        void *its_code;
        int own_code = thread_join(thread, &its_code);
        OK(thread_detach());
        if (own_code == EDEADLK)
            OK(join(thread));
        else
            CHECK_EQ(its_code, EDEADLK);
    }
}

enum { WORKERS = 3 };
static atomic_int running, inside;
static atomic_long lives;

static void *count_inside(void *arg) {
    inside++;
    sched_yield();
    inside--;
    return arg;
}

static void *churn(void *rounds) {
    for (intptr_t i = 0; i != (intptr_t)rounds; i++) {
        thread_handle thread;
        int code = i % 8 ? thread_attach(NULL) : thread_create(&thread, NULL, count_inside, &i);
        if (code) {
            CHECK_EQ(code, ESHUTDOWN);
            break;
        }
        lives++;
        if (i % 8) {
            count_inside(NULL);
            OK(thread_detach());
        } else {
            CHECK(join(thread) == &i);
        }
    }
    running--;
    return NULL;
}

static void start_churn(pthread_t *workers, intptr_t rounds) {
    running = WORKERS;
    for (int i = 0; i < WORKERS; i++)
        OK(pthread_create(&workers[i], NULL, churn, (void *)rounds));
}

CASE(counters_stay_exact_while_lanes_are_shut_at_any_moment) {
    thread_stats before = stats();
    pthread_t workers[WORKERS];
    start_churn(workers, under_checker() ? 100 : 3000);
    for (int i = 0; running; usleep(i++ % 50))
        CHECK(stats().threads_live <= WORKERS);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
    thread_stats after = stats();
    CHECK_EQ(after.threads_total - before.threads_total, lives);
    CHECK_EQ(after.threads_live + after.stacks_live + after.handles_live, 0);
}

SCRIPT(nothing_runs_in_a_lane_after_a_shutdown) {
    pthread_t workers[WORKERS];
    start_churn(workers, -1);
    while (lives < 100)
        sched_yield();
    EVENTUALLY(thread_group_shutdown(0, THREAD_FOREVER) == 0);
    for (; running; sched_yield())
        CHECK_EQ(inside, 0);
}

static void *sleep_for_ever(void *arg) {
    CHECK_EQ(thread_sleep(THREAD_FOREVER), ECANCELED);
    return arg;
}

SCRIPT(a_stop_reaches_into_lanes) {
    attach_in_lane(NULL);
    thread_handle thread = start_in_lane(NULL, sleep_for_ever);
    sem_post(&gate);
    OK(thread_group_request_stop(0));
    CHECK(thread_stop_requested());
    join(thread);
    join(start(NULL, sleep_for_ever, NULL));
}
