/* Races, each a script that takes its number of rounds. */
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

#include "common.h"

/* Two racers and the main thread meet before and after every round. */
static pthread_barrier_t barrier;
static thread_group_handle group;
static void (*turns[2])(void);
static int rounds;

/* A seeded delay, so that each side wins now and then, on any number of processors. */
static void dawdle(void) {
    for (int yields = crt_rand() % 4; yields > 0; yields--)
        sched_yield();
    for (volatile int spins = crt_rand() % 8192; spins > 0; spins--) {
    }
}

static void *racer(void *side) {
    crt_srand(2 + (unsigned)(intptr_t)side);
    for (int round = 0; round < rounds; round++) {
        pthread_barrier_wait(&barrier);
        dawdle();
        turns[(intptr_t)side]();
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

static void race(void (*prepare)(void), void (*first)(void), void (*second)(void),
                 void (*judge)(void)) {
    thread_stats before = stats();
    rounds = atoi(script_args[0]);
    turns[0] = first;
    turns[1] = second;
    OK(pthread_barrier_init(&barrier, NULL, 3));
    pthread_t racers[2];
    for (int side = 0; side < 2; side++)
        OK(pthread_create(&racers[side], NULL, racer, PTR(side)));
    for (int round = 0; round < rounds; round++) {
        prepare();
        pthread_barrier_wait(&barrier);
        pthread_barrier_wait(&barrier);
        judge();
        end_group(group);
    }
    for (int side = 0; side < 2; side++)
        OK(pthread_join(racers[side], NULL));
    await_counters(&before);
    CHECK_EQ(stats().groups_live, before.groups_live);
    CHECK_EQ(stats().calls_pending, 0);
}

static atomic_bool shut;
static atomic_int admitted, ran, hooks, outcomes[2];
static pthread_key_t key;

static void count_hook(void *unused) {
    (void)unused;
    hooks++;
}

static void fresh_group(void) {
    group = plain_group();
    shut = false;
    admitted = ran = hooks = 0;
    OK(thread_group_at_exit(group, count_hook, NULL));
}

static void shut_down(void) {
    OK(thread_group_shutdown(group, AMPLE_MS));
    shut = true;
    CHECK_EQ(hooks, 1);
}

static void work(void *unused) {
    (void)unused;
    sched_yield();
    CHECK(!shut);
    ran++;
}

static void *work_in_destructor(void *unused) {
    OK(pthread_setspecific(key, &key));
    return unused;
}

static bool was_admitted(int status) {
    CHECK(status == 0 || status == ESHUTDOWN);
    outcomes[status == 0]++;
    admitted += status == 0;
    return status == 0;
}

static void all_that_was_admitted_ran(void) {
    CHECK_EQ(ran, admitted);
}

static void race_a_shutdown(void (*turn)(void)) {
    OK(pthread_key_create(&key, work));
    race(fresh_group, turn, shut_down, all_that_was_admitted_ran);
    CHECK(outcomes[false] > 0 && outcomes[true] > 0);
}

static void create(void) {
    uint32_t ground = crt_rand() % 2 ? THREAD_FOREGROUND : THREAD_BACKGROUND;
    thread_options options = in_group(group, THREAD_AUTO_RELEASE | ground);
    was_admitted(thread_create(NULL, &options, work_in_destructor, NULL));
}

SCRIPT(a_create_is_waited_for_with_its_destructors_or_refused) {
    race_a_shutdown(create);
}

static void attach(void) {
    if (was_admitted(attach_to(group, crt_rand() % 2 ? THREAD_FOREGROUND : 0))) {
        OK(thread_at_exit(work, NULL));
        OK(thread_detach());
    }
}

SCRIPT(an_attach_is_waited_for_or_refused) {
    race_a_shutdown(attach);
}

static void *work_in_call(void *unused) {
    work(unused);
    return unused;
}

static void queue_jobs(void) {
    thread_call_handle call;
    bool begun = was_admitted(thread_call_begin(&call, group, work_in_call, NULL));
    was_admitted(thread_finalize(group, work, NULL));
    int status = begun ? thread_call_end(call, NULL) : 0;
    CHECK(status == 0 || status == ECANCELED);
    admitted -= status == ECANCELED;
}

SCRIPT(a_job_runs_before_the_shutdown_returns_or_never) {
    race_a_shutdown(queue_jobs);
}

static void shut_down_as_member(void) {
    bool member = was_admitted(attach_to(group, THREAD_FOREGROUND));
    OK(thread_group_shutdown(group, THREAD_FOREVER));
    CHECK_EQ(hooks, 1);
    if (member)
        OK(thread_detach());
}

static void hook_ran_once(void) {
    CHECK_EQ(hooks, 1);
}

SCRIPT(two_members_shut_their_group_down) {
    race(fresh_group, shut_down_as_member, shut_down_as_member, hook_ran_once);
}

static void *shut_down_from_inside(void *unused) {
    OK(thread_group_shutdown(0, THREAD_FOREVER));
    return work_in_destructor(unused);
}

static void create_a_closer(void) {
    thread_options options = in_group(group, THREAD_AUTO_RELEASE);
    was_admitted(thread_create(NULL, &options, shut_down_from_inside, NULL));
}

SCRIPT(a_member_and_an_outsider_shut_a_group_down) {
    race_a_shutdown(create_a_closer);
}

static atomic_int requests, winner;
static thread_handle runner;
static gate in_primary;

static void take_request(void *unused, int code) {
    (void)unused;
    requests++;
    winner = code;
}

static int wait_for_stop(void *unused) {
    sem_post(&in_primary.reached);
    sleep_until_stopped(unused);
    return 0;
}

static void *run_main(void *unused) {
    thread_options options = in_group(group, 0);
    int code;
    OK(thread_run_main(&code, &options, wait_for_stop, unused));
    return PTR(code);
}

static void start_main(void) {
    thread_group_options options = group_options();
    options.on_exit_request = take_request;
    group = make_group(&options);
    requests = hooks = 0;
    OK(thread_group_at_exit(group, count_hook, NULL));
    runner = start(NULL, run_main, NULL);
    await(&in_primary.reached);
}

static void request_10(void) {
    OK(thread_request_exit(group, 10));
}

static void request_11(void) {
    OK(thread_request_exit(group, 11));
}

static void one_request_won(void) {
    CHECK_EQ(join(runner), winner);
    CHECK(requests == 1 && hooks == 1);
    outcomes[winner - 10]++;
}

SCRIPT(of_two_exit_requests_one_wins_everywhere) {
    gate_init(&in_primary);
    race(start_main, request_10, request_11, one_request_won);
    CHECK(outcomes[0] > 0 && outcomes[1] > 0);
}

static _Atomic thread_handle target;

static void check_target(int number) {
    (void)number;
    CHECK_EQ(thread_self(), target);
}

static void start_target(void) {
    group = plain_group();
    target = start_in(group, THREAD_SUSPENDED, return_arg, NULL);
}

static void end_and_replace_target(void) {
    OK(thread_resume(target));
    join(target);
    join(start(NULL, return_arg, NULL)); /* on the same stack, so with the same pthread_t */
}

static void signal_until_gone(void) {
    int status;
    while ((status = thread_signal(target, SIGUSR1)) == 0)
        sched_yield();
    CHECK_EQ(status, ESRCH);
}

static void nothing_to_judge(void) {}

SCRIPT(a_signal_never_reaches_a_threads_successor) {
    OK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = check_target}, NULL));
    race(start_target, end_and_replace_target, signal_until_gone, nothing_to_judge);
}

SCRIPT(a_signal_finds_a_new_thread_set_up) {
    OK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = check_target}, NULL));
    for (int round = atoi(script_args[0]); round > 0; round--) {
        OK(thread_create((thread_handle *)&target, NULL, return_arg, NULL));
        thread_signal(target, SIGUSR1);
        join(target);
    }
}

/* The rest use the process up, so a round is a run. */

/* Plain creates and attaches in the default group take a way of their own, which skips Go. */
static void *enter_until_refused(void *attaches) {
    for (int status = 0; status != ESHUTDOWN; sem_post(&in_primary.reached)) {
        thread_handle thread;
        status = attaches ? thread_attach(NULL) : thread_create(&thread, NULL, work_in_call, NULL);
        if (!was_admitted(status))
            continue;
        if (attaches) {
            work(NULL);
            OK(thread_detach());
        } else {
            join(thread);
            dawdle();
        }
    }
    return NULL;
}

SCRIPT(creates_and_attaches_race_the_default_groups_shutdown) {
    gate_init(&in_primary);
    pthread_t racers[2];
    for (int side = 0; side < 2; side++)
        OK(pthread_create(&racers[side], NULL, enter_until_refused, PTR(side)));
    for (int laps = 20 + atoi(script_args[0]) % 64; laps > 0; laps--)
        await(&in_primary.reached);
    int status;
    while ((status = thread_group_shutdown(0, AMPLE_MS)) == EBUSY) { /* under load, after 1 s */
    }
    OK(status);
    shut = true;
    for (int side = 0; side < 2; side++)
        OK(pthread_join(racers[side], NULL));
    all_that_was_admitted_ran();
}

static void *churn(void *kind) {
    for (;;) {
        thread_call_handle call;
        if (kind == PTR(0))
            join(start(NULL, return_arg, NULL));
        else if (kind == PTR(1) && thread_attach(NULL) == 0)
            OK(thread_detach());
        else if (kind == PTR(2) && thread_call_begin(&call, 0, return_arg, NULL) == 0)
            end_call(call);
        else if (kind == PTR(3))
            end_group(plain_group());
        sem_post(&in_primary.reached);
    }
    return NULL;
}

SCRIPT(the_host_calls_exit_while_threads_run) {
    gate_init(&in_primary);
    for (int kind = 0; kind < 4; kind++)
        start_in(0, THREAD_AUTO_RELEASE, churn, PTR(kind));
    OK(thread_wait(start(NULL, fail_with, "left for the exit to report"), THREAD_FOREVER));
    for (int laps = atoi(script_args[0]) % 16; laps > 0; laps--)
        await(&in_primary.reached);
    exit(7);
}

static void print_code(int code, void *unused) {
    (void)unused;
    dawdle();
    printf("%d\n", code);
}

static void *request_exit_together(void *code) {
    pthread_barrier_wait(&barrier);
    OK(thread_request_exit(0, (int)(intptr_t)code));
    return NULL;
}

SCRIPT(two_groups_and_the_main_thread_exit_at_once) {
    OK(on_exit(print_code, NULL));
    OK(pthread_barrier_init(&barrier, NULL, 3));
    for (int code = 10; code < 12; code++)
        start_in(plain_group(), THREAD_AUTO_RELEASE, request_exit_together, PTR(code));
    pthread_barrier_wait(&barrier);
    thread_exit(NULL);
}
