/* Creating, waiting for and looking at threads. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>

#include "check.h"

static sem_t go, arrived;

__attribute__((constructor)) static void set_up(void) {
    sem_init(&go, 0, 0);
    sem_init(&arrived, 0, 0);
}

static void *check_own_handle(void *handle) {
    CHECK_EQ(errno, 0);
    CHECK_EQ(thread_self(), *(thread_handle *)handle);
    thread_info info = info_of(thread_self());
    CHECK_EQ(info.tid, gettid());
    CHECK_EQ(info.pthread, pthread_self());
    CHECK_EQ(info.role, THREAD_ROLE_SECONDARY);
    CHECK_EQ(info.flags, THREAD_FOREGROUND);
    CHECK(info.stack_low < (void *)&info && (void *)&info < info.stack_high);
    return NULL;
}

CASE(the_handle_is_stored_before_the_thread_runs) {
    thread_handle thread, earlier = 0;
    CHECK_EQ(thread_self(), 0);
    for (int i = 0; i < 100; i++, earlier = thread) {
        OK(thread_create(&thread, NULL, check_own_handle, &thread));
        CHECK(thread > earlier);
        join(thread);
    }
}

static void *exit_with(void *result) {
    thread_exit(result);
}

CASE(any_value_is_a_result) {
    void *values[] = {NULL, (void *)1, PTHREAD_CANCELED};
    for (int i = 0; i < 3; i++) {
        CHECK(join(start(NULL, return_arg, values[i])) == values[i]);
        thread_handle thread = start(NULL, exit_with, values[i]);
        OK(thread_wait(thread, THREAD_FOREVER));
        CHECK(info_of(thread).result == values[i]);
        CHECK(join(thread) == values[i]);
    }
}

static void *post_arg(void *semaphore) {
    sem_post(semaphore);
    return NULL;
}

CASE(a_suspended_thread_runs_only_once_resumed) {
    thread_options options = with_flags(THREAD_SUSPENDED);
    thread_handle thread = start(&options, post_arg, &arrived);
    CHECK(info_of(thread).tid > 0);
    REFUSED(thread_wait(thread, 30), ETIMEDOUT, "has not ended");
    CHECK_EQ(info_of(thread).state, THREAD_STATE_SUSPENDED);
    CHECK(sem_trywait(&arrived) != 0);
    OK(thread_resume(thread));
    OK(thread_resume(thread));
    await(&arrived);
    join(thread);
}

CASE(a_suspended_thread_can_be_cancelled) {
    thread_options options = with_flags(THREAD_SUSPENDED);
    thread_handle thread = start(&options, return_arg, NULL);
    OK(pthread_cancel(info_of(thread).pthread));
    REFUSED(thread_join(thread, NULL), ECANCELED, "cancelled");
}

static void *check_shown_name(void *want) {
    char shown[16];
    OK(pthread_getname_np(pthread_self(), shown, sizeof shown));
    CHECK_TEXT(shown, (char *)want);
    return NULL;
}

CASE(a_long_name_is_kept_whole_and_shown_in_whole_characters) {
    thread_options options = THREAD_OPTIONS_INIT;
    options.name = "%s worker-ääää-%n";
    thread_handle thread = start(&options, check_shown_name, "%s worker-ää");
    OK(thread_wait(thread, THREAD_FOREVER));
    thread_info info = info_of(thread);
    CHECK_TEXT(info.name, options.name);
    join(thread);
}

/* Runs a shell command, with the process id in $PPID, while a named thread exists. */
SCRIPT(inspect) {
    thread_options options = THREAD_OPTIONS_INIT;
    options.name = "named-worker";
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    thread_handle thread = start(&options, await_arg, &go);
    char shown[16] = "";
    EVENTUALLY(!pthread_getname_np(info_of(thread).pthread, shown, 16) && shown[0] == 'n');
    OK(system(script_args[0]));
    sem_post(&go);
    join(thread);
}

static thread_handle awaited;

static void *wait_for_awaited(void *timeout) {
    sem_post(&arrived);
    OK(thread_wait(awaited, (intptr_t)timeout));
    CHECK_EQ(info_of(awaited).state, THREAD_STATE_ENDED);
    return NULL;
}

CASE(any_number_of_threads_can_wait) {
    thread_handle waiters[12];
    awaited = start(NULL, await_arg, &go);
    for (intptr_t i = 0; i < 12; i++) {
        waiters[i] = start(NULL, wait_for_awaited, (void *)(i % 2 ? INT64_MAX / 4000000 : -1));
        await(&arrived);
    }
    CHECK_EQ(thread_wait(awaited, 0), ETIMEDOUT);
    sem_post(&go);
    for (int i = 0; i < 12; i++)
        join(waiters[i]);
    OK(thread_wait(awaited, 0));
    join(awaited);
}

static void *join_awaited(void *arg) {
    (void)arg;
    int status;
    while ((status = thread_join(awaited, NULL)) == EINVAL) /* the probe below got in between */
        usleep(100);
    return (void *)(intptr_t)status;
}

static void *probe_join(void *arg) {
    (void)arg;
    pthread_cancel(pthread_self()); /* so that it does not stay if it gets in */
    return (void *)(intptr_t)thread_join(awaited, NULL);
}

CASE(a_cancelled_joiner_leaves_the_thread_joinable) {
    awaited = start(NULL, await_arg, &go);
    pthread_t joiner;
    OK(pthread_create(&joiner, NULL, join_awaited, NULL));
    EVENTUALLY(on_pthread(probe_join, NULL) == (void *)EINVAL);
    REFUSED(thread_release(awaited), EINVAL, "already joining");
    thread_handle other = start(NULL, wait_for_awaited, (void *)-1);
    await(&arrived);
    void *result;
    OK(pthread_cancel(joiner));
    OK(pthread_join(joiner, &result));
    CHECK(result == PTHREAD_CANCELED);
    sem_post(&go);
    join(other);
    join(awaited);
}

static void *wait_for_other(void *other) {
    await(&go);
    return (void *)(intptr_t)thread_wait(*(thread_handle *)other, THREAD_FOREVER);
}

CASE(waiting_in_a_circle_is_refused) {
    thread_handle a, b;
    a = start(NULL, wait_for_other, &a);
    sem_post(&go);
    CHECK_EQ(join(a), EDEADLK);

    a = start(NULL, wait_for_other, &b);
    b = start(NULL, wait_for_other, &a);
    sem_post(&go);
    sem_post(&go);
    OK(thread_wait(a, THREAD_FOREVER));
    OK(thread_wait(b, THREAD_FOREVER));
    CHECK_EQ((intptr_t)join(a) + (intptr_t)join(b), EDEADLK);
}

static bool readable(int fd, int timeout) {
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, timeout) == 1;
}

static void descriptor_round(void) {
    int early, closed, late;
    uint64_t count;
    thread_handle thread = start(NULL, await_arg, &go);
    OK(thread_open_fd(thread, &early));
    OK(thread_open_fd(thread, &closed));
    close(closed);
    CHECK(fcntl(early, F_GETFD) & FD_CLOEXEC);
    CHECK(!readable(early, 0));
    sem_post(&go);
    CHECK(readable(early, 60000));
    OK(thread_wait(thread, 0));
    OK(thread_open_fd(thread, &late));
    join(thread);
    CHECK_EQ(read(early, &count, sizeof count), sizeof count);
    CHECK(readable(early, 0) && readable(late, 0));
    close(early);
    close(late);
}

CASE(a_descriptor_tells_of_the_end) {
    check_no_leak(descriptor_round);
}

static pthread_key_t slow_key;

static void slow_destructor(void *arg) {
    (void)arg;
    sem_post(&arrived);
    await(&go);
}

static void *set_slow_key(void *arg) {
    OK(pthread_setspecific(slow_key, &slow_key));
    return arg;
}

CASE(a_slow_destructor_keeps_its_own_stack_and_delays_no_other) {
    OK(pthread_key_create(&slow_key, slow_destructor));
    thread_stats before = stats();
    thread_options released = with_flags(THREAD_AUTO_RELEASE);
    thread_handle slow = start(&released, set_slow_key, NULL);
    await(&arrived);
    for (int i = 0; i < 20; i++)
        start(&released, return_arg, NULL);
    EVENTUALLY(stats().threads_live == before.threads_live + 1);
    OK(thread_trim());
    CHECK_EQ(stats().stacks_live, before.stacks_live + 1);
    CHECK_EQ(info_of(slow).state, THREAD_STATE_ENDING);
    CHECK_EQ(thread_wait(slow, 10), ETIMEDOUT);
    sem_post(&go);
    await_counters(&before);
}

CASE(a_thread_that_is_not_joined_yet_gives_its_stack_back) {
    uint64_t before = stats().stacks_live;
    thread_handle thread = start(NULL, return_arg, &go);
    EVENTUALLY(stats().stacks_live == before);
    CHECK(join(thread) == &go);
}

static void *detach_self(void *arg) {
    OK(pthread_detach(pthread_self()));
    sem_post(&arrived);
    return arg;
}

static void self_detach_round(void) {
    thread_handle thread = start(NULL, detach_self, &go);
    await(&arrived);
    CHECK(join(thread) == &go);
}

CASE(a_thread_may_pthread_detach_itself) {
    check_no_leak(self_detach_round);
}

static void *check_mask(void *arg) {
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    CHECK(sigismember(&mask, SIGCHLD) && sigismember(&mask, SIGUSR1));
    CHECK(!sigismember(&mask, SIGSEGV) && !sigismember(&mask, SIGUSR2));
    return arg;
}

static void *create_with_mask(void *arg) {
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGCHLD);
    sigaddset(&mask, SIGUSR1);
    sigaddset(&mask, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return join(start(NULL, check_mask, arg));
}

CASE(the_signal_mask_is_inherited_except_for_faults) {
    on_pthread(create_with_mask, NULL);
}

CASE(the_counters_have_peaks_and_totals) {
    thread_stats before = stats();
    thread_handle threads[30];
    for (int i = 0; i < 30; i++)
        threads[i] = start(NULL, await_arg, &go);
    CHECK_EQ(stats().threads_live, before.threads_live + 30);
    CHECK_EQ(stats().states_live, before.states_live + 30);
    for (int i = 0; i < 30; i++)
        sem_post(&go);
    for (int i = 0; i < 30; i++)
        join(threads[i]);
    thread_stats after = stats();
    CHECK_EQ(after.threads_total, before.threads_total + 30);
    CHECK_EQ(after.stacks_total, before.stacks_total + 30);
    CHECK_EQ(after.states_total, before.states_total + 30);
    CHECK(after.threads_peak >= 30 && after.stacks_peak >= 30 && after.states_peak >= 30);
    CHECK_TEXT(threadshim_version(), THREADSHIM_VERSION);
}

static void *attach_twice(void *arg) {
    OK(pthread_setname_np(pthread_self(), "the-hosts-name"));
    thread_options options = THREAD_OPTIONS_INIT;
    options.name = "guest";
    OK(thread_attach(&options));
    awaited = thread_self();
    OK(thread_attach(NULL));
    CHECK_EQ(thread_self(), awaited);
    check_shown_name("guest");
    thread_info info = info_of(awaited);
    CHECK_EQ(info.role, THREAD_ROLE_ATTACHED);
    CHECK_EQ(info.flags, THREAD_BACKGROUND);
    CHECK(info.stack_low < (void *)&info && (void *)&info < info.stack_high);
    sem_post(&arrived);
    await(&go);
    OK(thread_detach());
    CHECK_EQ(thread_self(), awaited);
    OK(thread_detach());
    CHECK_EQ(thread_self(), 0);
    check_shown_name("the-hosts-name");
    return arg;
}

CASE(attaches_nest_and_the_last_detach_ends_the_thread) {
    pthread_t id;
    int fd;
    OK(pthread_create(&id, NULL, attach_twice, NULL));
    await(&arrived);
    REFUSED(thread_join(awaited, NULL), EINVAL, "attached");
    REFUSED(thread_release(awaited), EINVAL, "attached");
    CHECK_EQ(thread_wait(awaited, 5), ETIMEDOUT);
    OK(thread_open_fd(awaited, &fd));
    sem_post(&go);
    CHECK(readable(fd, 60000));
    REFUSED(thread_wait(awaited, 0), ESRCH, "stale");
    close(fd);
    OK(pthread_join(id, NULL));
}
