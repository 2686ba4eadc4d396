/* Stop requests, sleeps, stop descriptors and signals. */
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

#include "common.h"

static void *sleep_for(void *ms) {
    return PTR(thread_sleep((intptr_t)ms));
}

CASE(a_stop_request_ends_one_threads_sleep) {
    thread_handle a = start(NULL, sleep_for, PTR(THREAD_FOREVER));
    thread_handle b = start(NULL, sleep_for, PTR(INT64_MAX));
    OK(thread_request_stop(a));
    OK(thread_wait(a, THREAD_FOREVER));
    OK(thread_request_stop(a));
    CHECK_EQ(join(a), ECANCELED);
    REFUSED(thread_request_stop(a), ESRCH, "stale");
    CHECK_EQ(thread_wait(b, 10), ETIMEDOUT);
    OK(pthread_cancel(info_of(b).pthread));
    CHECK_EQ(thread_join(b, NULL), ECANCELED);

    thread_handle held = start_in(0, THREAD_SUSPENDED, sleep_until_stopped, NULL);
    OK(thread_request_stop(held));
    OK(thread_resume(held));
    join(held);
}

CASE(a_groups_stop_reaches_its_threads_now_and_later_and_no_others) {
    thread_group_handle group = plain_group(), other = plain_group();
    thread_handle early = start_in(group, 0, sleep_until_stopped, NULL);
    thread_call_handle call = begin_call(group, sleep_until_stopped, NULL);
    OK(thread_group_request_stop(group));
    join(early);
    end_call(call);
    join(start_in(group, 0, sleep_until_stopped, NULL));

    OK(attach_to(other, 0));
    CHECK(!thread_stop_requested());
    OK(attach_to(group, 0));
    OK(attach_to(other, 0));
    REFUSED(thread_sleep(0), ECANCELED, "asked to stop");
    OK(thread_detach());
    OK(thread_detach());
    CHECK(!thread_stop_requested());
    OK(thread_detach());
    CHECK(!thread_stop_requested());
    OK(thread_sleep(0));
    REFUSED(thread_sleep(-2), EINVAL, "negative");
    end_group(group);
    end_group(other);
}

static void *poll_until_stopped(void *at) {
    int fd;
    OK(thread_open_stop_fd(thread_self(), &fd));
    CHECK(fcntl(fd, F_GETFD) & FD_CLOEXEC);
    CHECK(!is_readable(fd, 0));
    sem_post(&((gate *)at)->reached);
    CHECK(is_readable(fd, AMPLE_MS) && thread_stop_requested());
    uint64_t count;
    CHECK_EQ(read(fd, &count, sizeof count), sizeof count);
    CHECK(is_readable(fd, 0));
    close(fd);
    OK(thread_open_stop_fd(thread_self(), &fd));
    CHECK(is_readable(fd, 0));
    return PTR(close(fd));
}

static void wake_polls(void) {
    thread_group_handle group = plain_group();
    gate at;
    gate_init(&at);
    thread_handle by_handle = start(NULL, poll_until_stopped, &at);
    thread_handle by_shutdown = start_in(group, THREAD_BACKGROUND, poll_until_stopped, &at);
    await(&at.reached);
    await(&at.reached);
    OK(thread_request_stop(by_handle));
    end_group(group);
    join(by_handle);
    join(by_shutdown);

    thread_handle unasked = start(NULL, wait_at, &at);
    int fd;
    for (int ended = 0; ended < 2; ended++) {
        OK(thread_open_stop_fd(unasked, &fd));
        CHECK_EQ(is_readable(fd, 0), ended);
        sem_post(&at.opened);
        CHECK(is_readable(fd, AMPLE_MS));
        close(fd);
    }
    REFUSED(thread_open_stop_fd(unasked, NULL), EINVAL, "NULL");
    join(unasked);
    REFUSED(thread_open_stop_fd(unasked, &fd), ESRCH, "stale");
    CHECK_EQ(fd, -1);
}

CASE(a_stop_descriptor_wakes_a_poll) {
    check_no_leak(wake_polls);
}

static atomic_ullong signalled;

static void note_signal(int number) {
    (void)number;
    signalled = thread_self();
}

static void catch_signals(void) {
    signalled = 0;
    OK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = note_signal}, NULL));
}

static void *read_until_interrupted(void *fd) {
    char byte;
    CHECK_EQ(read((int)(intptr_t)fd, &byte, 1), -1);
    return PTR(errno);
}

CASE(a_signal_interrupts_the_thread_that_it_is_for_and_never_a_dead_one) {
    catch_signals();
    int ends[2];
    OK(pipe(ends));
    thread_handle reader = start(NULL, read_until_interrupted, PTR(ends[0]));
    OK(thread_signal(reader, 0));
    REFUSED(thread_signal(reader, -1), EINVAL, "not a signal");
    REFUSED(thread_signal(reader, 65), EINVAL, "not a signal");
    EVENTUALLY(thread_signal(reader, SIGUSR1) == ESRCH);
    CHECK_EQ(signalled, reader);
    OK(thread_wait(reader, THREAD_FOREVER));
    REFUSED(thread_signal(reader, SIGUSR1), ESRCH, "has ended");
    CHECK_EQ(join(reader), EINTR);
    REFUSED(thread_signal(reader, SIGUSR1), ESRCH, "stale");
    close(ends[0]);
    close(ends[1]);

    OK(thread_attach(NULL));
    OK(thread_signal(thread_self(), SIGUSR1));
    EVENTUALLY(signalled == thread_self());
    OK(thread_detach());
}

static void *measure_a_sleep(void *unused) {
    struct timespec from, to;
    clock_gettime(CLOCK_MONOTONIC, &from);
    errno = EIO;
    OK(thread_sleep(50));
    CHECK_EQ(errno, EIO);
    clock_gettime(CLOCK_MONOTONIC, &to);
    CHECK((to.tv_sec - from.tv_sec) * 1000000000LL + to.tv_nsec - from.tv_nsec >= 50000000);
    return unused;
}

CASE(signals_do_not_shorten_a_sleep) {
    catch_signals();
    thread_handle sleeper = start(NULL, measure_a_sleep, NULL);
    EVENTUALLY(thread_signal(sleeper, SIGUSR1) == ESRCH);
    join(sleeper);
}
