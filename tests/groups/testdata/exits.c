/* Failures, exit requests and thread_run_main. The scripts end their process. */
#include "common.h"

static void *set_failure_and_return(void *message) {
    OK(thread_set_failure(message));
    return PTR(1);
}

CASE(a_joiner_gets_the_whole_failure_and_nothing_is_reported) {
    static char message[5000];
    memset(message, '%', sizeof message - 1);
    for (int returns = 0; returns < 2; returns++) {
        thread_handle thread = start(NULL, returns ? set_failure_and_return : fail_with, message);
        OK(thread_wait(thread, THREAD_FOREVER));
        thread_info info = info_of(thread);
        CHECK_EQ(info.outcome, THREAD_OUTCOME_FAILED);
        CHECK_EQ(strspn(info.failure, "%"), sizeof info.failure - 1);
        void *result = PTR(1);
        CHECK_EQ(thread_join(thread, &result), EOWNERDEAD);
        CHECK(!result);
        CHECK_TEXT(thread_last_error(), message);
    }
    REFUSED(thread_join(start(NULL, fail_with, NULL), NULL), EOWNERDEAD, "no message");
    REFUSED(thread_set_failure("x"), EINVAL, "neither created nor attached");
}

static void *attach_and_fail(void *message) {
    OK(thread_attach(NULL));
    thread_fail(message);
}

CASE(a_failure_that_nobody_collects_is_reported_once_as_plain_text) {
    thread_group_handle group = plain_group();
    capture_stderr();
    thread_handle late = start(NULL, fail_with, "released late");
    OK(thread_wait(late, THREAD_FOREVER));
    OK(thread_release(late));
    on_pthread(attach_and_fail, "attached");
    on_pthread(fail_with, "a stranger");
    thread_handle last =
        start_in(group, THREAD_AUTO_RELEASE, fail_with, "%s\033[2J\nthreadshim: forged");
    end_group(group);
    char expected[256];
    snprintf(expected, sizeof expected,
             "threadshim: thread %d failed: released late\n"
             "threadshim: thread %d failed: attached\n"
             "threadshim: a thread that is not attached failed: a stranger\n"
             "threadshim: thread %d failed: %%s\uFFFD[2J\n  threadshim: forged\n",
             (int)late, (int)late + 1, (int)last);
    CHECK_TEXT(take_stderr(), expected);
}

static void note_code(void *context, int code) {
    char word[32];
    snprintf(word, sizeof word, "%s:%d", (char *)context, code);
    note(word);
}

static thread_group_handle handled_group(uint32_t flags) {
    thread_group_options options = group_options();
    options.flags = flags;
    options.on_exit_request = note_code;
    options.context = "exit";
    return make_group(&options);
}

CASE(a_handler_takes_the_first_exit_request_and_the_group_goes_on) {
    thread_group_handle group = handled_group(0);
    OK(thread_group_at_exit(group, note, "hook"));
    OK(thread_request_exit(group, -3));
    OK(thread_request_exit(group, 4));
    join(start_in(group, 0, note_and_return, "thread"));
    end_group(group);
    CHECK_TEXT(take_notes(), "exit:-3 thread hook");
}

CASE(a_group_can_make_a_failure_an_exit_request) {
    for (int in_finalizer = 0; in_finalizer < 2; in_finalizer++) {
        thread_group_handle group = handled_group(THREAD_GROUP_EXIT_ON_FAILURE);
        capture_stderr();
        if (in_finalizer)
            OK(thread_finalize(group, hook_fails, "fatal"));
        else
            CHECK_EQ(thread_join(start_in(group, 0, fail_with, "fatal"), NULL), EOWNERDEAD);
        end_group(group);
        CHECK(strstr(take_stderr(), "failed: fatal\n"));
        CHECK_TEXT(take_notes(), "exit:1");
    }
}

static pthread_t main_caller;
static pthread_key_t failing_key;

static void hook_on_caller(void *word) {
    CHECK(pthread_equal(pthread_self(), main_caller));
    note(word);
}

static void set_failure(void *message) {
    OK(thread_set_failure(message));
}

enum { RETURNS, EXITS, REQUESTS, CANCELLED, FAILS, SETS_FAILURE, FAILS_IN_DESTRUCTOR, WAYS };

static int end_as_told(void *way) {
    CHECK(!pthread_equal(pthread_self(), main_caller));
    OK(thread_group_at_exit(0, hook_on_caller, "hook"));
    switch ((intptr_t)way) {
    case EXITS:
        thread_exit(PTR(-6));
    case REQUESTS:
        OK(thread_request_exit(0, 7));
        break;
    case CANCELLED:
        pthread_cancel(pthread_self());
        pthread_testcancel();
        break;
    case FAILS:
        thread_fail("broken");
    case SETS_FAILURE:
        set_failure("broken");
        break;
    case FAILS_IN_DESTRUCTOR:
        OK(pthread_setspecific(failing_key, "broken"));
    }
    return 300;
}

static void run_main_in_every_way(void) {
    static const int codes[WAYS] = {300, -6, 7, 1, 1, 1, 1};
    uint64_t groups = stats().groups_live;
    for (int way = 0; way < WAYS; way++) {
        int code = 0;
        capture_stderr();
        OK(thread_run_main(&code, NULL, end_as_told, PTR(way)));
        CHECK_EQ(strstr(take_stderr(), "failed: broken\n") != NULL, way >= FAILS);
        CHECK_EQ(code, codes[way]);
        CHECK_TEXT(take_notes(), "hook");
        CHECK_EQ(thread_self(), 0);
    }
    EVENTUALLY(stats().groups_live <= groups);
}

CASE(run_main_turns_each_ending_of_the_primary_into_a_code) {
    main_caller = pthread_self();
    OK(pthread_key_create(&failing_key, set_failure));
    check_no_leak_in(run_main_in_every_way, 4);
    OK(pthread_key_delete(failing_key));
}

static int wait_as_primary(void *at) {
    wait_at(at);
    return 2;
}

static thread_options main_options;

static void *run_main_until(void *at) {
    int code;
    OK(thread_run_main(&code, &main_options, wait_as_primary, at));
    return PTR(code);
}

CASE(an_exit_request_from_outside_reaches_the_handler_and_run_main) {
    thread_group_handle group = handled_group(0);
    main_options = in_group(group, 0);
    gate at;
    gate_init(&at);
    thread_handle runner = start(NULL, run_main_until, &at);
    await(&at.reached);
    int code;
    REFUSED(thread_run_main(&code, &main_options, wait_as_primary, &at), EBUSY, "primary");
    OK(thread_request_exit(group, 5));
    CHECK_EQ(join(runner), 5);
    CHECK_TEXT(take_notes(), "exit:5");
    REFUSED(thread_run_main(&code, &main_options, wait_as_primary, &at), ESHUTDOWN, "shut down");
    CHECK_EQ(thread_group_shutdown(group, 0), ETIMEDOUT);
    sem_post(&at.opened);
    end_group(group);
}

CASE(run_main_runs_the_hooks_of_a_group_that_is_released_meanwhile) {
    main_options = in_group(plain_group(), 0);
    OK(thread_group_at_exit(main_options.group, note, "hook"));
    gate at;
    gate_init(&at);
    thread_handle runner = start(NULL, run_main_until, &at);
    await(&at.reached);
    OK(thread_group_release(main_options.group));
    sem_post(&at.opened);
    CHECK_EQ(join(runner), 2);
    CHECK_TEXT(take_notes(), "hook");
}

CASE(a_cancelled_run_main_lets_go_of_its_primary_and_its_group) {
    thread_stats before = stats();
    main_options = with_flags(0);
    gate at;
    gate_init(&at);
    thread_handle runner = start(NULL, run_main_until, &at);
    await(&at.reached);
    OK(pthread_cancel(info_of(runner).pthread));
    CHECK_EQ(thread_join(runner, NULL), ECANCELED);
    sem_post(&at.opened);
    await_counters(&before);
    CHECK_EQ(stats().groups_live, before.groups_live);
}

static int shut_own_group_down(void *unused) {
    (void)unused;
    return thread_group_shutdown(0, THREAD_FOREVER);
}

static void *run_main_that_shuts_down(void *unused) {
    int code;
    OK(thread_run_main(&code, &main_options, shut_own_group_down, unused));
    return PTR(code);
}

CASE(an_exit_lets_the_hook_that_a_shutdown_is_in_finish) {
    thread_group_handle group = plain_group();
    main_options = in_group(group, 0);
    gate at;
    gate_init(&at);
    OK(thread_group_at_exit(group, note, "last"));
    OK(thread_group_at_exit(group, hook_waits_at, &at));
    thread_handle runner = start(NULL, run_main_that_shuts_down, NULL);
    await(&at.reached);
    OK(thread_request_exit(group, 6));
    CHECK_EQ(thread_wait(runner, 20), ETIMEDOUT);
    CHECK_TEXT(take_notes(), "");
    sem_post(&at.opened);
    CHECK_EQ(join(runner), 6);
    CHECK_TEXT(take_notes(), "last");
    end_group(group);
}

static int call_back(void *group) {
    return (int)(intptr_t)end_call(begin_call((intptr_t)group, return_arg, PTR(8)));
}

static void *run_main_in_call(void *group) {
    int code;
    OK(thread_run_main(&code, NULL, call_back, group));
    return PTR(code);
}

CASE(a_call_that_runs_a_main_lends_its_place) {
    thread_group_handle group = pool_of(1);
    CHECK_EQ(end_call(begin_call(group, run_main_in_call, PTR(group))), 8);
    end_group(group);
}

CASE(bad_mains_are_refused) {
    thread_stats before = stats();
    int code;
    REFUSED(thread_run_main(NULL, NULL, call_back, NULL), EINVAL, "exit code is NULL");
    REFUSED(thread_run_main(&code, NULL, NULL, NULL), EINVAL, "function is NULL");
    thread_options options = with_flags(THREAD_SUSPENDED);
    REFUSED(thread_run_main(&code, &options, call_back, NULL), EINVAL, "suspended");
    options = with_flags(THREAD_AUTO_RELEASE);
    REFUSED(thread_run_main(&code, &options, call_back, NULL), EINVAL, "auto-released");
    options = in_group(UINT64_MAX, 0);
    REFUSED(thread_run_main(&code, &options, call_back, NULL), ESRCH, "never issued");
    options = with_flags(0);
    options.locale = "xx_XX";
    REFUSED(thread_run_main(&code, &options, call_back, NULL), EINVAL, "xx_XX");
    CHECK_EQ(stats().groups_live, before.groups_live);
    CHECK_EQ(stats().handles_live, before.handles_live);
}

static void say(void *line) {
    puts(line);
}

static void say_atexit(void) {
    say("atexit");
}

static void prepare_to_exit(thread_group_handle group) {
    OK(atexit(say_atexit));
    OK(thread_group_at_exit(group, say, "hook"));
}

static void *request_exit(void *code) {
    return PTR(thread_request_exit(0, (int)(intptr_t)code));
}

static void *outlive_main(void *main_handle) {
    thread_wait((intptr_t)main_handle, THREAD_FOREVER);
    say("foreground");
    return script_args[0] ? request_exit(PTR(atoi(script_args[0]))) : NULL;
}

SCRIPT(main_exits) {
    prepare_to_exit(0);
    OK(thread_attach(NULL));
    OK(thread_at_exit(say, "at-exit"));
    start_in(0, THREAD_AUTO_RELEASE, outlive_main, PTR(thread_self()));
    start_in(0, THREAD_AUTO_RELEASE | THREAD_BACKGROUND, sleep_until_stopped, NULL);
    thread_exit(PTR(9));
}

static void *pause_for_ever(void *unused) {
    for (;;)
        pause();
    return unused;
}

SCRIPT(main_fails) {
    prepare_to_exit(0);
    start_in(0, THREAD_AUTO_RELEASE, pause_for_ever, NULL);
    if (!script_args[0])
        thread_fail("broken");
    OK(thread_attach(NULL));
    OK(thread_set_failure("broken"));
    thread_exit(NULL);
}

SCRIPT(an_unhandled_request_exits) {
    thread_group_handle group = plain_group();
    prepare_to_exit(group);
    OK(thread_group_at_exit(group, thread_exit, NULL));
    OK(thread_group_at_exit(0, say, "the hook of another group"));
    start_in(group, THREAD_AUTO_RELEASE, request_exit, PTR(3));
    pause_for_ever(NULL);
}

SCRIPT(an_unhandled_failure_exits_if_the_group_says_so) {
    thread_group_options options = group_options();
    options.flags = THREAD_GROUP_EXIT_ON_FAILURE;
    thread_group_handle group = make_group(&options);
    prepare_to_exit(group);
    start_in(group, 0, fail_with, "broken");
    pause_for_ever(NULL);
}

static gate in_atexit;

static void slow_atexit(void) {
    wait_at(&in_atexit);
}

SCRIPT(a_request_in_another_group_does_not_cut_an_exit_short) {
    prepare_to_exit(0);
    gate_init(&in_atexit);
    OK(atexit(slow_atexit));
    start_in(0, THREAD_AUTO_RELEASE, request_exit, PTR(3));
    await(&in_atexit.reached);
    OK(thread_request_exit(plain_group(), 4));
    sem_post(&in_atexit.opened);
    thread_exit(NULL);
}

SCRIPT(a_failure_that_was_never_joined_is_reported_at_exit) {
    OK(thread_wait(start(NULL, fail_with, "broken"), THREAD_FOREVER));
}
