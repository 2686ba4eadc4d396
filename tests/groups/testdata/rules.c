/* The exit rules, each the twin of the method of that name in Rules.cs. */
#include "common.h"

static thread_handle primary;
static sem_t ready;

static void say(void *event) {
    puts(event);
    fflush(stdout);
}

static void spawn(uint32_t flags, thread_fn fn, void *arg) {
    start_in(0, THREAD_AUTO_RELEASE | flags, fn, arg);
}

static void outlive_primary(void) {
    int status = thread_wait(primary, THREAD_FOREVER);
    CHECK(status == 0 || status == ESRCH);
    usleep(50000); /* time for an exit that would not wait */
}

static void *say_late(void *event) {
    outlive_primary();
    say(event);
    return NULL;
}

static void *hang(void *unused) {
    for (;;)
        pause();
    return unused;
}

static int (*rule)(void);

static int enter(void *unused) {
    primary = thread_self();
    OK(thread_group_at_exit(0, say, "hook"));
    say("main");
    return rule() + (int)(intptr_t)unused;
}

static void launch(int (*main_fn)(void)) {
    thread_group_options policy = THREAD_GROUP_OPTIONS_INIT;
    policy.grace_ms = 50;
    policy.flags = script_args[0] ? THREAD_GROUP_EXIT_ON_FAILURE : 0;
    thread_options options = in_group(make_group(&policy), 0);
    sem_init(&ready, 0, 0);
    rule = main_fn;
    int code;
    OK(thread_run_main(&code, &options, enter, NULL));
    exit(code);
}

#define RULE(name)                                                                                 \
    static int main_of_##name(void);                                                               \
    SCRIPT(name) {                                                                                 \
        launch(main_of_##name);                                                                    \
    }                                                                                              \
    static int main_of_##name(void)

RULE(PrimaryReturns) {
    return 3;
}

RULE(ForegroundIsWaitedFor) {
    spawn(0, say_late, "foreground");
    return 3;
}

static void *start_child_late(void *event) {
    say_late(event);
    spawn(0, say_late, "child");
    return NULL;
}

RULE(LateForegroundIsWaitedFor) {
    spawn(0, start_child_late, "parent");
    return 3;
}

RULE(BackgroundIsNotWaitedFor) {
    spawn(THREAD_BACKGROUND, sleep_until_stopped, NULL);
    return 3;
}

static void *turn_background(void *event) {
    say_late(event);
    OK(thread_set_background(thread_self(), true));
    return hang(NULL);
}

RULE(TurningBackgroundEndsTheWait) {
    spawn(0, turn_background, "turning");
    return 3;
}

static void *start_child(void *event) {
    spawn(0, say_late, event);
    return NULL;
}

RULE(BackgroundIsNotInherited) {
    join(start_in(0, THREAD_BACKGROUND, start_child, "child"));
    return 3;
}

RULE(UnstartedIsNotWaitedFor) {
    spawn(THREAD_SUSPENDED, say_late, "unstarted");
    return 3;
}

static void *exit_with(void *code) {
    OK(thread_request_exit(0, (int)(intptr_t)code));
    return hang(NULL);
}

RULE(PrimaryRequestsExit) {
    spawn(0, hang, NULL);
    exit_with(PTR(4));
    return 3;
}

RULE(SecondaryRequestsExit) {
    spawn(0, exit_with, PTR(5));
    hang(NULL);
    return 3;
}

static void *exit_late(void *code) {
    say_late("foreground");
    return exit_with(code);
}

RULE(ExitRequestBeatsThePrimarysCode) {
    spawn(0, exit_late, PTR(6));
    return 3;
}

static void *exit_when_ready(void *code) {
    await(&ready);
    return exit_with(code);
}

static void let_another_exit(void *unused) {
    (void)unused;
    sem_post(&ready);
    usleep(50000);
}

RULE(FirstExitRequestWins) {
    OK(thread_group_at_exit(0, let_another_exit, NULL));
    spawn(0, exit_when_ready, PTR(8));
    exit_with(PTR(7));
    return 3;
}

static void *exit_and_go_on(void *code) {
    OK(thread_request_exit(0, (int)(intptr_t)code));
    say("returned");
    sem_post(&ready);
    return NULL;
}

static void await_ready(void *unused) {
    (void)unused;
    await(&ready);
}

RULE(AfterAnExitRequest) {
    OK(thread_group_at_exit(0, await_ready, NULL));
    exit_and_go_on(PTR(4));
    return 3;
}

RULE(PrimaryFails) {
    spawn(0, hang, NULL);
    thread_fail("broken");
}

static int outlive_a_failure(void) {
    if (script_args[0])
        hang(NULL);
    say("survived");
    return 3;
}

RULE(SecondaryFails) {
    OK(thread_wait(start(NULL, fail_with, "broken"), THREAD_FOREVER));
    return outlive_a_failure();
}

RULE(FinalizerFails) {
    OK(thread_finalize(0, hook_fails, "broken"));
    OK(thread_finalize_wait(0, THREAD_FOREVER));
    if (script_args[0])
        hang(NULL);
    OK(thread_finalize(0, say, "finalizer"));
    OK(thread_finalize_wait(0, THREAD_FOREVER));
    return outlive_a_failure();
}

RULE(CallFails) {
    if (thread_call_end(begin_call(0, fail_with, "caught"), NULL) == EOWNERDEAD)
        say((void *)thread_last_error());
    return 3;
}

static void *announce_and_hang(void *unused) {
    sem_post(&ready);
    return hang(unused);
}

RULE(CallIsNotWaitedFor) {
    begin_call(0, announce_and_hang, NULL);
    await(&ready);
    return 3;
}

RULE(BackgroundInASystemCall) {
    spawn(THREAD_BACKGROUND, announce_and_hang, NULL);
    await(&ready);
    return 3;
}

static void finalize_late(void *event) {
    say_late(event);
}

RULE(PendingFinalizerIsWaitedFor) {
    OK(thread_finalize(0, finalize_late, "finalizer"));
    return 3;
}

RULE(OrderOfHooks) {
    OK(thread_group_at_exit(0, say, "second"));
    return 3;
}

static thread_group_handle own_group;

static void start_in_hook(void *unused) {
    thread_options options = in_group(own_group, THREAD_BACKGROUND);
    thread_handle thread;
    say(thread_create(&thread, &options, return_arg, unused) == ESHUTDOWN ? "refused" : "started");
}

RULE(StartInAHook) {
    own_group = info_of(primary).group;
    OK(thread_group_at_exit(0, start_in_hook, NULL));
    return 3;
}
