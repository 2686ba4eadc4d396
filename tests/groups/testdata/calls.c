/* Asynchronous calls, and the pool of helpers that runs them. */
#include <locale.h>
#include <signal.h>
#include <stdatomic.h>

#include "common.h"

static void *own_handle(void *unused) {
    (void)unused;
    return PTR(thread_self());
}

static void *look_at_helper(void *group) {
    thread_info info = info_of(thread_self());
    CHECK_EQ(info.role, THREAD_ROLE_HELPER);
    CHECK_EQ(info.group, (intptr_t)group);
    CHECK(info.flags & THREAD_BACKGROUND);
    REFUSED(thread_set_background(thread_self(), false), EINVAL, "helper");
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    CHECK(sigismember(&mask, SIGTERM) && !sigismember(&mask, SIGSEGV));
    return PTR(7);
}

CASE(a_call_runs_on_a_helper_that_starts_on_demand_and_ends_at_shutdown) {
    thread_stats before = stats();
    thread_group_handle group = plain_group();
    CHECK_EQ(stats().helpers_live, before.helpers_live);
    thread_call_handle call = begin_call(group, look_at_helper, PTR(group));
    CHECK_EQ(end_call(call), 7);
    CHECK_EQ(stats().calls_pending, 0);
    REFUSED(thread_call_end(call, NULL), ESRCH, "stale");
    end_group(group);
    CHECK_EQ(stats().helpers_live, before.helpers_live);
    CHECK_EQ(stats().handles_live, before.handles_live);
}

static gate shared_gate;

static void *pass_gate(void *arg) {
    wait_at(&shared_gate);
    return arg;
}

CASE(the_pool_runs_as_many_calls_at_once_as_it_has_places_and_no_more) {
    enum { PLACES = 3, CALLS = 12 };
    thread_group_handle group = pool_of(PLACES);
    gate_init(&shared_gate);
    thread_call_handle calls[CALLS];
    for (int i = 0; i < CALLS; i++)
        calls[i] = begin_call(group, pass_gate, PTR(i));
    for (int i = 0; i < PLACES; i++)
        await(&shared_gate.reached);
    REFUSED(thread_wait(calls[CALLS - 1], 20), ETIMEDOUT, "call");
    CHECK(sem_trywait(&shared_gate.reached) != 0);
    CHECK_EQ(stats().helpers_live, PLACES);
    CHECK_EQ(stats().calls_pending, CALLS);
    for (int i = 0; i < CALLS; i++)
        sem_post(&shared_gate.opened);
    for (int i = 0; i < CALLS; i++)
        CHECK_EQ(end_call(calls[i]), i);
    end_group(group);
}

CASE(a_burst_of_blocking_calls_wakes_every_idle_helper) {
    enum { PLACES = 4 };
    thread_group_handle group = pool_of(PLACES);
    gate_init(&shared_gate);
    for (int round = 0; round < (under_checker() ? 3 : 200); round++) {
        thread_call_handle calls[PLACES];
        for (int i = 0; i < PLACES; i++)
            calls[i] = begin_call(group, pass_gate, NULL);
        for (int i = 0; i < PLACES; i++)
            await(&shared_gate.reached);
        for (int i = 0; i < PLACES; i++)
            sem_post(&shared_gate.opened);
        for (int i = 0; i < PLACES; i++)
            end_call(calls[i]);
    }
    end_group(group);
}

CASE(calls_begin_in_the_order_in_which_they_were_queued) {
    thread_group_handle group = pool_of(1);
    OK(thread_call_release(begin_call(group, note_and_return, "a")));
    OK(thread_call_release(begin_call(group, note_and_return, "b")));
    end_call(begin_call(group, note_and_return, "c"));
    CHECK_TEXT(take_notes(), "a b c");
    end_group(group);
}

static void *call_many_times(void *group) {
    enum { BATCH = 10 };
    for (int round = 0; round < (under_checker() ? 2 : 100); round++) {
        thread_call_handle calls[BATCH];
        for (int i = 0; i < BATCH; i++)
            calls[i] = begin_call((intptr_t)group, return_arg, &calls[i]);
        for (int i = 0; i < BATCH; i++)
            CHECK(end_call(calls[i]) == &calls[i]);
    }
    return NULL;
}

CASE(many_callers_each_get_their_own_results) {
    thread_group_handle group = pool_of(2);
    thread_handle callers[4];
    for (int i = 0; i < 4; i++)
        callers[i] = start(NULL, call_many_times, PTR(group));
    for (int i = 0; i < 4; i++)
        join(callers[i]);
    end_group(group);
}

static atomic_ullong most_helpers;

static void *fibonacci(void *arg) {
    intptr_t n = (intptr_t)arg;
    if (n < 2) {
        uint64_t live = stats().helpers_live;
        most_helpers = live > most_helpers ? live : most_helpers;
        return arg;
    }
    thread_call_handle a = begin_call(0, fibonacci, PTR(n - 1));
    thread_call_handle b = begin_call(0, fibonacci, PTR(n - 2));
    return PTR((intptr_t)end_call(a) + (intptr_t)end_call(b));
}

CASE(a_tree_of_calls_neither_deadlocks_the_pool_nor_takes_a_thread_a_call) {
    int depth = under_checker() ? 6 : 15, answer = under_checker() ? 8 : 610;
    for (uint32_t places = 1; places <= 2; places++) {
        thread_group_handle group = pool_of(places);
        most_helpers = 0;
        CHECK_EQ(end_call(begin_call(group, fibonacci, PTR(depth))), answer);
        CHECK(most_helpers <= 4ull * places * depth); /* of 1,973 calls */
        end_group(group);
    }
}

static void *call_and_end(void *group) {
    return end_call(begin_call((intptr_t)group, return_arg, PTR(5)));
}

static void *join_a_thread_that_calls(void *unused) {
    return join(start(NULL, call_and_end, unused));
}

static void finalizer_that_calls(void *unused) {
    CHECK_EQ(call_and_end(unused), 5);
}

static void *wait_for_a_finalizer_that_calls(void *unused) {
    OK(thread_finalize(0, finalizer_that_calls, unused));
    return PTR(thread_finalize_wait(0, AMPLE_MS));
}

static void *call_there_and_back(void *other) {
    return end_call(begin_call((intptr_t)other, call_and_end, PTR(info_of(thread_self()).group)));
}

CASE(a_call_lends_its_place_whatever_it_waits_for) {
    thread_group_handle group = pool_of(1), other = pool_of(1);
    CHECK_EQ(end_call(begin_call(group, join_a_thread_that_calls, NULL)), 5);
    CHECK_EQ(end_call(begin_call(group, wait_for_a_finalizer_that_calls, NULL)), 0);
    CHECK_EQ(end_call(begin_call(group, call_there_and_back, PTR(other))), 5);

    /* All those places came back: the pool is one wide again. */
    gate_init(&shared_gate);
    thread_call_handle first = begin_call(group, pass_gate, NULL);
    thread_call_handle second = begin_call(group, return_arg, NULL);
    CHECK_EQ(thread_wait(second, 20), ETIMEDOUT);
    sem_post(&shared_gate.opened);
    end_call(first);
    end_call(second);
    end_group(other);
    end_group(group);
}

static void *wait_for_call(void *call) {
    wait_at(&shared_gate);
    return PTR(thread_wait(*(thread_call_handle *)call, THREAD_FOREVER));
}

CASE(calls_that_wait_for_themselves_or_each_other_get_edeadlk) {
    thread_group_handle group = pool_of(2);
    gate_init(&shared_gate);
    thread_call_handle a = begin_call(group, wait_for_call, &a), b;
    sem_post(&shared_gate.opened);
    CHECK_EQ(end_call(a), EDEADLK);

    a = begin_call(group, wait_for_call, &b);
    b = begin_call(group, wait_for_call, &a);
    sem_post(&shared_gate.opened);
    sem_post(&shared_gate.opened);
    OK(thread_wait(a, AMPLE_MS));
    OK(thread_wait(b, AMPLE_MS));
    CHECK_EQ((intptr_t)end_call(a) + (intptr_t)end_call(b), EDEADLK);
    end_group(group);
}

static void *spoil_state(void *locale) {
    CHECK_EQ(errno, 0);
    CHECK_EQ(crt_rand(), 41);
    CHECK(!crt_strtok(NULL, " "));
    CHECK_TEXT(crt_setlocale(LC_ALL, NULL), (char *)locale);
    CHECK_EQ(MB_CUR_MAX == 1, strcmp(locale, "C") == 0);
    CHECK(!thread_stop_requested());
    REFUSED(thread_detach(), EINVAL, "no attach");

    static char text[8];
    crt_strtok(strcpy(text, "a b c"), " ");
    crt_srand(9);
    CHECK(crt_setlocale(LC_ALL, MB_CUR_MAX == 1 ? "C.UTF-8" : "C"));
    OK(thread_request_stop(thread_self()));
    OK(thread_attach(NULL));
    errno = EIO;
    return NULL;
}

CASE(a_call_sees_nothing_of_the_previous_calls_state) {
    for (int own_locale = 0; own_locale < 2; own_locale++) {
        thread_options defaults = THREAD_OPTIONS_INIT;
        defaults.locale = own_locale ? "C.UTF-8" : NULL;
        thread_group_options options = group_options();
        options.max_helpers = 1;
        options.defaults = &defaults;
        thread_group_handle group = make_group(&options);
        thread_call_handle calls[3];
        for (int i = 0; i < 3; i++)
            calls[i] = begin_call(group, spoil_state, own_locale ? "C.UTF-8" : "C");
        for (int i = 0; i < 3; i++)
            end_call(calls[i]);
        end_group(group);
    }
}

static void *by_thread_exit(void *result) {
    thread_exit(result);
}

static void *by_pthread_exit(void *result) {
    pthread_exit(result);
}

static void *by_cancellation(void *result) {
    pthread_cancel(pthread_self()); /* still pending when the function returns */
    return result;
}

static void *by_set_failure(void *message) {
    OK(thread_set_failure(message));
    OK(thread_set_failure("the second failure"));
    return message;
}

static void end_calls_in_every_way(void) {
    static const struct {
        thread_fn fn;
        int status;
    } ways[] = {{by_thread_exit, 0},     {by_pthread_exit, 0},         {by_cancellation, ECANCELED},
                {fail_with, EOWNERDEAD}, {by_set_failure, EOWNERDEAD}, {return_arg, 0}};
    enum { WAYS = sizeof ways / sizeof *ways };
    static char text[] = "it broke";
    thread_group_options options = group_options();
    options.max_helpers = 1;
    options.flags = THREAD_GROUP_EXIT_ON_FAILURE; /* which is not for calls */
    thread_group_handle group = make_group(&options);
    thread_call_handle calls[WAYS];
    for (int i = 0; i < WAYS; i++)
        calls[i] = begin_call(group, ways[i].fn, text);
    for (int i = 0; i < WAYS; i++) {
        void *result = PTR(1);
        CHECK_EQ(thread_call_end(calls[i], &result), ways[i].status);
        CHECK(result == (ways[i].status ? NULL : text));
        if (ways[i].status == EOWNERDEAD)
            CHECK_TEXT(thread_last_error(), text);
    }
    end_group(group);
}

CASE(however_a_call_ends_its_owner_learns_how_and_later_calls_run) {
    check_no_leak_in(end_calls_in_every_way, 4);
}

CASE(an_idle_helper_that_is_cancelled_is_replaced) {
    thread_group_handle group = pool_of(1);
    thread_handle helper = (intptr_t)end_call(begin_call(group, own_handle, NULL));
    thread_info info = THREAD_INFO_INIT;
    if (thread_get_info(helper, &info) == 0) /* unless this thread slept through its idle time */
        pthread_cancel(info.pthread);
    int status = thread_wait(helper, AMPLE_MS);
    CHECK(status == 0 || status == ESRCH);
    CHECK((thread_handle)end_call(begin_call(group, own_handle, NULL)) != helper);
    end_group(group);
}

CASE(the_failure_of_a_released_call_is_reported) {
    thread_group_handle group = plain_group();
    capture_stderr();
    thread_call_handle call = begin_call(group, by_set_failure, "nobody asked");
    OK(thread_wait(call, AMPLE_MS));
    OK(thread_call_release(call));
    end_group(group);
    char line[64];
    snprintf(line, sizeof line, "threadshim: call %d failed: nobody asked\n", (int)call);
    CHECK_TEXT(take_stderr(), line);
}

CASE(a_calls_descriptor_is_readable_once_it_is_over) {
    thread_group_handle group = plain_group();
    gate_init(&shared_gate);
    thread_call_handle call = begin_call(group, pass_gate, NULL);
    int fd;
    OK(thread_open_fd(call, &fd));
    await(&shared_gate.reached);
    CHECK(!is_readable(fd, 0));
    CHECK_EQ(thread_wait(call, 0), ETIMEDOUT);
    sem_post(&shared_gate.opened);
    CHECK(is_readable(fd, AMPLE_MS));
    OK(thread_wait(call, 0));
    OK(thread_call_end(call, NULL));
    close(fd);
    end_group(group);
}

static void *end_call_arg(void *call) {
    return end_call((intptr_t)call);
}

CASE(a_caller_that_is_cancelled_leaves_the_call_to_another) {
    thread_group_handle group = plain_group();
    gate_init(&shared_gate);
    thread_call_handle call = begin_call(group, pass_gate, PTR(3));
    thread_handle ender = start(NULL, end_call_arg, PTR(call));
    OK(pthread_cancel(info_of(ender).pthread));
    CHECK_EQ(thread_join(ender, NULL), ECANCELED);
    sem_post(&shared_gate.opened);
    CHECK_EQ(end_call(call), 3);
    end_group(group);
}

static void *announce_and_sleep(void *result) {
    sem_post(&shared_gate.reached);
    return sleep_until_stopped(result);
}

CASE(a_shutdown_stops_running_calls_and_cancels_queued_ones) {
    thread_group_handle group = pool_of(1);
    gate_init(&shared_gate);
    thread_call_handle running = begin_call(group, announce_and_sleep, PTR(1));
    thread_call_handle queued = begin_call(group, note_and_return, "queued"), late = 1;
    await(&shared_gate.reached);
    OK(thread_group_shutdown(group, AMPLE_MS));
    REFUSED(thread_call_begin(&late, group, return_arg, NULL), ESHUTDOWN, "shut down");
    CHECK_EQ(late, 0);
    OK(thread_group_release(group));
    CHECK_EQ(end_call(running), 1);
    REFUSED(thread_call_end(queued, NULL), ECANCELED, "cancelled");
    CHECK_TEXT(take_notes(), "");
}

static void *no_block(void *context, size_t size, size_t alignment) {
    (void)context, (void)size, (void)alignment;
    return NULL;
}

static void never_freed(void *context, void *base, size_t size) {
    FAIL("free(%p, %p, %zu)", context, base, size);
}

CASE(a_job_for_which_no_helper_can_start_is_refused_and_holds_nothing) {
    thread_options defaults = THREAD_OPTIONS_INIT;
    defaults.allocator = &(thread_stack_allocator){no_block, never_freed, NULL};
    thread_group_options options = group_options();
    options.defaults = &defaults;
    thread_group_handle group = make_group(&options);
    uint64_t handles = stats().handles_live;
    thread_call_handle call;
    REFUSED(thread_call_begin(&call, group, note_and_return, "ran"), ENOMEM, "allocator");
    CHECK_EQ(call, 0);
    REFUSED(thread_finalize(group, note, "ran"), ENOMEM, "allocator");
    CHECK_EQ(stats().calls_pending, 0);
    CHECK_EQ(stats().handles_live, handles);
    end_group(group);
    CHECK_TEXT(take_notes(), "");
}

static void exit_thread(void *unused) {
    thread_exit(unused);
}

CASE(a_start_hook_that_ends_every_helper_fails_the_call) {
    thread_group_options options = group_options();
    options.on_start = exit_thread;
    thread_group_handle group = make_group(&options);
    REFUSED(thread_call_end(begin_call(group, return_arg, NULL), NULL), EOWNERDEAD, "start hook");
    end_group(group);
}

CASE(bad_calls_are_refused) {
    thread_group_handle group = plain_group();
    thread_call_handle call = 1;
    REFUSED(thread_call_begin(&call, group, NULL, NULL), EINVAL, "function is NULL");
    CHECK_EQ(call, 0);
    REFUSED(thread_call_begin(NULL, group, return_arg, NULL), EINVAL, "handle is NULL");
    REFUSED(thread_call_begin(&call, UINT64_MAX, return_arg, NULL), ESRCH, "never issued");
    REFUSED(thread_call_end(0, NULL), ESRCH, "never issued");
    REFUSED(thread_call_end(group, NULL), ESRCH, "names a group");
    REFUSED(thread_call_release(group), ESRCH, "names a group");

    gate_init(&shared_gate);
    call = begin_call(group, pass_gate, NULL);
    REFUSED(thread_join(call, NULL), ESRCH, "names a call");
    REFUSED(thread_release(call), ESRCH, "names a call");
    OK(thread_call_release(call));
    REFUSED(thread_call_release(call), ESRCH, "released");
    REFUSED(thread_call_end(call, NULL), ESRCH, "released");
    sem_post(&shared_gate.opened);
    end_group(group);
}

SCRIPT(helpers_end_when_idle_and_come_back) {
    thread_stats before = stats();
    for (int round = 0; round < 2; round++) {
        await_counters(&before);
        CHECK_EQ(stats().helpers_live, 0);
        CHECK_EQ(end_call(begin_call(0, fibonacci, PTR(5))), 5);
        OK(thread_finalize(0, note, "finalized"));
        OK(thread_finalize_wait(0, AMPLE_MS));
        CHECK_TEXT(take_notes(), "finalized");
    }
}
