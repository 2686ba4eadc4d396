/* A group's finalizer thread. */
#include <locale.h>

#include "common.h"

static int next_number;

static void take_number(void *number) {
    CHECK_EQ(next_number++, (intptr_t)number);
    CHECK_EQ(crt_rand(), 41);
    CHECK_EQ(MB_CUR_MAX, 1);
    CHECK(crt_setlocale(LC_ALL, "C.UTF-8"));
}

CASE(finalizers_run_in_order_each_with_fresh_state) {
    thread_group_handle group = plain_group();
    OK(thread_finalize_wait(group, 0));
    for (int i = 0; i < 100; i++)
        OK(thread_finalize(group, take_number, PTR(i)));
    OK(thread_finalize_wait(group, THREAD_FOREVER));
    CHECK_EQ(next_number, 100);
    CHECK_EQ(stats().calls_pending, 0);
    end_group(group);
}

static void queue_a_slow_one(void *at) {
    wait_at(at);
    OK(thread_finalize(0, hook_waits_at, at));
}

static void *wait_for_finalizers(void *unused) {
    (void)unused;
    return PTR(thread_finalize_wait(0, THREAD_FOREVER));
}

CASE(a_wait_for_finalizers_can_time_out_or_be_cancelled) {
    thread_group_handle group = plain_group();
    gate at;
    gate_init(&at);
    OK(thread_finalize(group, hook_waits_at, &at));
    OK(thread_finalize(group, do_nothing, NULL));
    REFUSED(thread_finalize_wait(group, 10), ETIMEDOUT, "2 finalizers");
    thread_handle waiter = start_in(group, 0, wait_for_finalizers, NULL);
    OK(pthread_cancel(info_of(waiter).pthread));
    CHECK_EQ(thread_join(waiter, NULL), ECANCELED);
    sem_post(&at.opened);
    OK(thread_finalize_wait(group, AMPLE_MS));
    end_group(group);
}

CASE(a_shutdown_drains_the_finalizers_and_those_that_they_queue) {
    thread_group_handle group = plain_group();
    gate at;
    gate_init(&at);
    OK(thread_group_at_exit(group, note, "hook"));
    OK(thread_finalize(group, queue_a_slow_one, &at));
    for (int i = 0; i < 2; i++) {
        await(&at.reached);
        REFUSED(thread_group_shutdown(group, 10), ETIMEDOUT, "\"finalizer\"");
        OK(thread_finalize(group, note, "late"));
        sem_post(&at.opened);
    }
    OK(thread_group_shutdown(group, AMPLE_MS));
    CHECK_TEXT(take_notes(), "late late hook");
    REFUSED(thread_finalize(group, note, "too late"), ESHUTDOWN, "shut down");
    OK(thread_finalize_wait(group, 0));
    OK(thread_group_release(group));
}

static void look_at_finalizer(void *unused) {
    (void)unused;
    CHECK_EQ(info_of(thread_self()).role, THREAD_ROLE_HELPER);
    CHECK(!thread_stop_requested());
    REFUSED(thread_finalize_wait(0, THREAD_FOREVER), EDEADLK, "finalizer");
    note("looked");
}

CASE(a_finalizer_is_not_cut_short_by_a_groups_stop_and_cannot_wait_for_itself) {
    thread_group_handle group = plain_group();
    OK(thread_group_request_stop(group));
    OK(thread_finalize(group, look_at_finalizer, NULL));
    end_group(group);
    CHECK_TEXT(take_notes(), "looked");
}

static void finalizer_sets_failure(void *message) {
    OK(thread_set_failure(message));
}

static void finalizer_exits(void *unused) {
    pthread_exit(unused);
}

CASE(a_finalizer_that_fails_or_ends_its_thread_is_reported_and_later_ones_run) {
    thread_group_handle group = plain_group();
    capture_stderr();
    OK(thread_finalize(group, hook_fails, "first"));
    OK(thread_finalize(group, note, "a"));
    OK(thread_finalize(group, finalizer_sets_failure, "second"));
    OK(thread_finalize(group, note, "b"));
    OK(thread_finalize(group, finalizer_exits, NULL));
    OK(thread_finalize(group, note, "c"));
    end_group(group);
    const char *reports = take_stderr();
    CHECK_TEXT(take_notes(), "a b c");
    CHECK(strstr(reports, "\"finalizer\" failed: first\n"));
    CHECK(strstr(reports, "\"finalizer\" failed: second\n"));
    CHECK(strstr(reports, "\"finalizer\" failed: a finalizer ended its thread\n"));
}

CASE(bad_finalizers_are_refused) {
    REFUSED(thread_finalize(0, NULL, NULL), EINVAL, "finalizer is NULL");
    REFUSED(thread_finalize(UINT64_MAX, do_nothing, NULL), ESRCH, "never issued");
    REFUSED(thread_finalize_wait(UINT64_MAX, 0), ESRCH, "never issued");
    REFUSED(thread_finalize_wait(0, -2), EINVAL, "negative");
}
