/* thread_group_shutdown. */
#include "common.h"

static void *shut_down(void *group) {
    return PTR(thread_group_shutdown((intptr_t)group, THREAD_FOREVER));
}

/* Starts a shutdown on a thread outside the group, and sees that something holds it up. */
static thread_handle stalled_shutdown(thread_group_handle group) {
    thread_handle closer = start(NULL, shut_down, PTR(group));
    CHECK_EQ(thread_wait(closer, 20), ETIMEDOUT);
    return closer;
}

static thread_handle start_named(thread_group_handle group, uint32_t flags, const char *name,
                                 thread_fn fn, void *arg) {
    thread_options options = in_group(group, flags);
    options.name = name;
    return start(&options, fn, arg);
}

static void *queue_a_finalizer_when_stopped(void *unused) {
    sleep_until_stopped(unused);
    note("background");
    OK(thread_finalize(0, note, "finalizer"));
    return NULL;
}

static void *child_of_foreground(void *at) {
    wait_at(at);
    CHECK(!thread_stop_requested());
    return note_and_return("child");
}

static void *start_a_child_later(void *at) {
    wait_at(at);
    start_in(0, THREAD_AUTO_RELEASE, child_of_foreground, at);
    return NULL;
}

CASE(a_shutdown_takes_its_stages_in_order) {
    thread_stats before = stats();
    thread_group_handle group = plain_group();
    gate at;
    gate_init(&at);
    OK(thread_group_at_exit(group, note, "first-hook"));
    OK(thread_group_at_exit(group, note, "second-hook"));
    start_in(group, THREAD_AUTO_RELEASE | THREAD_BACKGROUND, queue_a_finalizer_when_stopped, NULL);
    thread_handle parent = start_in(group, 0, start_a_child_later, &at);
    thread_handle closer = stalled_shutdown(group);
    sem_post(&at.opened);
    join(parent);
    CHECK_EQ(thread_wait(closer, 20), ETIMEDOUT);
    sem_post(&at.opened);
    OK(join(closer));
    CHECK_TEXT(take_notes(), "child background finalizer second-hook first-hook");
    CHECK_EQ(stats().threads_live, before.threads_live);
    CHECK_EQ(stats().stacks_live, before.stacks_live);

    thread_options options = in_group(group, 0);
    thread_handle late;
    REFUSED(thread_create(&late, &options, return_arg, NULL), ESHUTDOWN, "shut down");
    REFUSED(thread_attach(&options), ESHUTDOWN, "shut down");
    REFUSED(thread_group_at_exit(group, note, "late"), ESHUTDOWN, "shut down");
    OK(thread_group_shutdown(group, 0));
    CHECK_TEXT(take_notes(), "");
    OK(thread_group_release(group));
}

CASE(a_shutdown_that_times_out_names_the_foreground_and_leaves_the_group_open) {
    thread_group_options options = group_options();
    options.name = "the plugin";
    thread_group_handle group = make_group(&options);
    OK(thread_group_at_exit(group, note, "hook"));
    start_named(group, THREAD_AUTO_RELEASE, "slowcoach", sleep_until_stopped, NULL);
    thread_handle other = start_named(group, THREAD_BACKGROUND, "idler", sleep_until_stopped, NULL);
    REFUSED(thread_group_shutdown(group, 0), ETIMEDOUT, "\"slowcoach\"");
    REFUSED(thread_group_shutdown(group, 10), ETIMEDOUT, "\"the plugin\"");
    CHECK(!strstr(thread_last_error(), "idler"));
    CHECK_EQ(thread_wait(other, 0), ETIMEDOUT);
    CHECK_TEXT(take_notes(), "");
    join(start_in(group, 0, return_arg, NULL));

    for (int i = 0; i < 20; i++)
        start_in(group, THREAD_AUTO_RELEASE, sleep_until_stopped, NULL);
    REFUSED(thread_group_shutdown(group, 0), ETIMEDOUT, "and more");
    OK(thread_group_request_stop(group));
    end_group(group);
    CHECK_TEXT(take_notes(), "hook");
    join(other);
}

static void *read_a_byte(void *fd) {
    volatile char on_stack[] = "still here";
    char byte;
    CHECK_EQ(TEMP_FAILURE_RETRY(read((int)(intptr_t)fd, &byte, 1)), 1);
    CHECK_TEXT((const char *)on_stack, "still here");
    return PTR(byte);
}

CASE(a_background_thread_stuck_in_read_is_named_and_keeps_its_stack) {
    int ends[2];
    OK(pipe(ends));
    thread_group_options options = group_options();
    options.grace_ms = 10;
    thread_group_handle group = make_group(&options);
    OK(thread_group_at_exit(group, note, "hook"));
    uint64_t stacks = stats().stacks_live;
    thread_handle reader =
        start_named(group, THREAD_BACKGROUND, "reader", read_a_byte, PTR(ends[0]));
    REFUSED(thread_group_shutdown(group, THREAD_FOREVER), EBUSY, "\"reader\"");
    CHECK_TEXT(take_notes(), "hook");
    REFUSED(thread_group_shutdown(group, 0), EBUSY, "\"reader\"");
    OK(thread_trim());
    CHECK_EQ(stats().stacks_live, stacks + 1);
    join(start(NULL, return_arg, NULL));

    CHECK_EQ(write(ends[1], "x", 1), 1);
    CHECK_EQ(join(reader), 'x');
    end_group(group);
    close(ends[0]);
    close(ends[1]);
}

static thread_group_handle shared_group;

static void *wait_in_two_groups(void *at) {
    OK(attach_to(shared_group, THREAD_FOREGROUND));
    OK(thread_attach(NULL));
    wait_at(at);
    OK(thread_detach());
    OK(thread_detach());
    wait_at(at);
    return NULL;
}

CASE(a_shutdown_waits_for_an_attach_and_not_for_the_rest_of_that_thread) {
    thread_group_handle home = plain_group();
    shared_group = plain_group();
    gate at;
    gate_init(&at);
    thread_handle visitor = start_in(home, 0, wait_in_two_groups, &at);
    await(&at.reached);
    thread_handle closer = stalled_shutdown(shared_group);
    sem_post(&at.opened);
    OK(join(closer));
    CHECK_EQ(thread_group_shutdown(home, 0), ETIMEDOUT);
    sem_post(&at.opened);
    join(visitor);
    end_group(home);
    end_group(shared_group);
}

CASE(a_shutdown_follows_a_change_between_foreground_and_background) {
    thread_group_handle group = plain_group();
    thread_handle a = start_in(group, 0, sleep_until_stopped, NULL);
    thread_handle b = start_in(group, THREAD_BACKGROUND, sleep_until_stopped, NULL);
    thread_handle closer = stalled_shutdown(group);
    OK(thread_set_background(b, false));
    OK(thread_set_background(a, true));
    CHECK_EQ(thread_wait(closer, 20), ETIMEDOUT);
    OK(thread_set_background(b, true));
    OK(join(closer));
    join(a);
    join(b);
    end_group(group);
}

CASE(a_shutdown_cancels_threads_that_were_never_resumed) {
    thread_group_handle group = plain_group();
    thread_handle held = start_in(group, THREAD_SUSPENDED, note_and_return, "ran");
    end_group(group);
    OK(thread_wait(held, 0));
    OK(thread_resume(held));
    CHECK_EQ(thread_join(held, NULL), ECANCELED);
    CHECK_TEXT(take_notes(), "");
}

static pthread_key_t slow_key;

static void *leave_a_slow_destructor(void *at) {
    return PTR(pthread_setspecific(slow_key, at));
}

CASE(a_shutdown_returns_only_after_the_last_destructor) {
    OK(pthread_key_create(&slow_key, hook_waits_at));
    gate at;
    gate_init(&at);
    for (int kind = 0; kind < 3; kind++) {
        thread_group_handle group = plain_group();
        uint32_t flags = THREAD_AUTO_RELEASE | (kind ? THREAD_BACKGROUND : 0);
        if (kind < 2)
            start_in(group, flags, leave_a_slow_destructor, &at);
        else
            end_call(begin_call(group, leave_a_slow_destructor, &at));
        thread_handle closer = stalled_shutdown(group);
        await(&at.reached);
        CHECK_EQ(thread_wait(closer, 20), ETIMEDOUT);
        sem_post(&at.opened);
        OK(join(closer));
        end_group(group);
    }
    OK(pthread_key_delete(slow_key));
}

static void finalizer_shuts_down(void *unused) {
    OK(shut_down(unused));
}

CASE(a_shutdown_never_waits_for_its_caller) {
    for (int caller = 0; caller < 5; caller++) {
        thread_group_handle group = plain_group();
        OK(thread_group_at_exit(group, note, "hook"));
        thread_handle other = start_in(group, THREAD_BACKGROUND, sleep_until_stopped, NULL);
        if (caller == 0) {
            OK(join(start_in(group, 0, shut_down, NULL)));
        } else if (caller == 1) {
            OK(end_call(begin_call(group, shut_down, NULL)));
        } else if (caller == 2) {
            OK(thread_finalize(group, finalizer_shuts_down, NULL));
            OK(thread_finalize_wait(group, THREAD_FOREVER));
        } else if (caller == 3) {
            OK(attach_to(group, THREAD_FOREGROUND));
            OK(shut_down(NULL));
            OK(thread_detach());
        } else {
            OK(thread_group_at_exit(group, finalizer_shuts_down, PTR(group)));
            OK(shut_down(PTR(group)));
        }
        OK(thread_wait(other, 0));
        join(other);
        CHECK_TEXT(take_notes(), "hook");
        end_group(group);
    }
}

static void *call_later(void *at) {
    wait_at(at);
    return end_call(begin_call(0, note_and_return, "call"));
}

static void *open_and_shut_down(void *at) {
    sem_post(&((gate *)at)->opened);
    return shut_down(NULL);
}

CASE(a_call_that_shuts_its_group_down_lends_its_place) {
    thread_group_handle group = pool_of(1);
    gate at;
    gate_init(&at);
    start_in(group, THREAD_AUTO_RELEASE, call_later, &at);
    OK(end_call(begin_call(group, open_and_shut_down, &at)));
    CHECK_TEXT(take_notes(), "call");
    end_group(group);
}

static void *shut_down_in_vain(void *unused) {
    (void)unused;
    REFUSED(thread_group_shutdown(0, THREAD_FOREVER), EDEADLK, "\"joiner\"");
    return NULL;
}

static void *join_the_closer(void *stall) {
    thread_handle closer = start(NULL, shut_down_in_vain, NULL);
    if (stall)
        CHECK_EQ(thread_wait(closer, 20), ETIMEDOUT);
    return join(closer);
}

CASE(a_shutdown_whose_caller_a_foreground_thread_joins_gets_edeadlk) {
    thread_group_handle group = plain_group();
    join(start_named(group, 0, "joiner", join_the_closer, NULL));
    join(start_named(group, 0, "joiner", join_the_closer, "the shutdown comes first"));
    end_group(group);
}

CASE(a_second_shutdown_waits_for_the_hook_that_the_first_is_in) {
    thread_group_handle group = plain_group();
    gate at;
    gate_init(&at);
    OK(thread_group_at_exit(group, note, "last"));
    OK(thread_group_at_exit(group, hook_waits_at, &at));
    thread_handle first = stalled_shutdown(group);
    await(&at.reached);
    REFUSED(thread_group_shutdown(group, 0), ETIMEDOUT, "exit hook");
    thread_handle second = stalled_shutdown(group);
    CHECK_TEXT(take_notes(), "");
    sem_post(&at.opened);
    OK(join(second));
    CHECK_TEXT(take_notes(), "last");
    OK(join(first));
    end_group(group);
}

static void add_a_hook_and_release(void *group) {
    OK(thread_group_at_exit((intptr_t)group, note, "added"));
    OK(thread_group_release((intptr_t)group));
}

CASE(a_shutdown_that_is_cut_short_can_be_finished_by_another) {
    thread_stats before = stats();
    thread_group_handle group = plain_group();
    OK(thread_group_at_exit(group, note, "last"));
    OK(thread_group_at_exit(group, add_a_hook_and_release, PTR(group)));
    OK(thread_group_at_exit(group, thread_exit, PTR(9)));
    start_in(group, THREAD_AUTO_RELEASE, sleep_until_stopped, NULL);
    thread_handle cancelled = stalled_shutdown(group);
    OK(pthread_cancel(info_of(cancelled).pthread));
    CHECK_EQ(thread_join(cancelled, NULL), ECANCELED);
    OK(thread_group_request_stop(group));
    CHECK_EQ(join(start(NULL, shut_down, PTR(group))), 9);
    OK(shut_down(PTR(group)));
    CHECK_TEXT(take_notes(), "added last");
    CHECK_EQ(stats().groups_live, before.groups_live);
}

static void use_a_group(void) {
    thread_options defaults = THREAD_OPTIONS_INIT;
    defaults.locale = "C.UTF-8";
    thread_group_options options = group_options();
    options.defaults = &defaults;
    thread_group_handle group = make_group(&options);
    OK(thread_group_at_exit(group, do_nothing, NULL));
    start_in(group, THREAD_AUTO_RELEASE | THREAD_BACKGROUND, sleep_until_stopped, NULL);
    start_in(group, THREAD_AUTO_RELEASE | THREAD_SUSPENDED, return_arg, NULL);
    OK(thread_finalize(group, do_nothing, NULL));
    for (int i = 0; i < 6; i++)
        OK(thread_call_release(begin_call(group, sleep_until_stopped, NULL)));
    end_group(group);
}

CASE(nothing_is_left_of_a_group) {
    check_no_leak_in(use_a_group, 4);
}
