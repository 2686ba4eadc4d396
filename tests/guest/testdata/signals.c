/* The host's signals stay the host's. */
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/time.h>

#include "exercise.h"

static bool hosts_can_block(int signal) {
    return signal != SIGKILL && signal != SIGSTOP && (signal < 32 || signal >= SIGRTMIN);
}

static bool is_fault(int signal) {
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL ||
           signal == SIGTRAP || signal == SIGSYS;
}

CASE(a_signal_that_is_blocked_later_reaches_its_signalfd) {
    exercise();
    make_go_collect();
    OK(thread_release(start(NULL, return_arg, NULL)));
    EVENTUALLY(stats().threads_live == 0);
    thread_call_handle call; /* which leaves a helper waiting */
    OK(thread_call_begin(&call, 0, return_arg, NULL));
    OK(thread_call_end(call, NULL));

    sigset_t all;
    sigfillset(&all);
    OK(pthread_sigmask(SIG_SETMASK, &all, NULL));
    int fd = signalfd(-1, &all, SFD_NONBLOCK);
    for (int signal = 1; signal < NSIG; signal++) {
        if (!hosts_can_block(signal) || is_fault(signal))
            continue;
        OK(kill(getpid(), signal));
        on_pthread(exercise_and_return, NULL); /* a thread's first call, with the signal pending */
        struct signalfd_siginfo got = {0};
        if (read(fd, &got, sizeof got) < 0 || got.ssi_signo != (unsigned)signal)
            FAIL("signal %d was lost", signal);
    }
}

static int handled;

static void count(int signal) {
    (void)signal;
    __atomic_add_fetch(&handled, 1, __ATOMIC_RELAXED);
}

CASE(the_hosts_sigurg_handler_fires_for_its_own_signals_only) {
    signal(SIGURG, count);
    for (int sent = 1; sent <= 20; sent++) {
        exercise();
        OK(raise(SIGURG));
        CHECK_EQ(handled, sent);
    }
    make_go_collect();
    CHECK_EQ(handled, 20);
}

/* On a goroutine's stack, this would overwrite Go's heap. */
static void use_much_stack(int signal) {
    volatile char frame[20000];
    for (size_t i = 0; i < sizeof frame; i += 8)
        frame[i] = (char)0xff;
    CHECK(thread_stack_remaining() > 0);
    count(signal);
}

CASE(a_handler_without_sa_onstack_runs_on_the_hosts_stack_only) {
    CHECK(thread_stack_remaining() > 0);
    signal(SIGPROF, use_much_stack);
    signal(SIGALRM, use_much_stack);
    struct itimerval often = {{0, 300}, {0, 300}};
    OK(setitimer(ITIMER_PROF, &often, NULL));
    OK(setitimer(ITIMER_REAL, &often, NULL));
    while (__atomic_load_n(&handled, __ATOMIC_RELAXED) < 200)
        make_go_collect();
}

static void *signal_until_done(void *target) {
    while (thread_sleep(1) == 0)
        OK(pthread_kill(*(pthread_t *)target, SIGUSR1));
    return NULL;
}

static void *await_signals(void *unused) {
    int wanted = __atomic_load_n(&handled, __ATOMIC_RELAXED) + 10;
    EVENTUALLY(__atomic_load_n(&handled, __ATOMIC_RELAXED) >= wanted);
    return unused;
}

CASE(a_waiting_thread_takes_signals_and_goes_on_waiting) {
    OK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count}, NULL)); /* no SA_RESTART */
    pthread_t self = pthread_self();
    thread_handle sender = start(NULL, signal_until_done, &self);
    join(start(NULL, await_signals, NULL));
    OK(thread_wait(start(NULL, await_signals, NULL), 200000));
    OK(thread_request_stop(sender));
    join(sender);
}

/* Judged by the signal that ends it. */
SCRIPT(die_of) {
    exercise();
    kill(getpid(), atoi(script_args[0]));
    EVENTUALLY(false);
}
