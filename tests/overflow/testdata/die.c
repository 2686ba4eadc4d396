/* Overflows and other faults that end the process. A Go test judges what they leave on stderr. */
#include <fcntl.h>
#include <regex.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "../goapi/native/deep.h"
#include "check.h"

static void run(uint32_t flags, thread_fn fn) {
    thread_options options = with_flags(flags);
    options.name = script_args[0] ? script_args[0] : "parser";
    options.stack_size = 1 << 20;
    join(start(&options, fn, NULL));
}

static void *overflow(void *arg) {
    return (char *)arg + descend_padded(0, NULL);
}

SCRIPT(created) {
    run(0, overflow);
}

FRAME int parse_list(int depth);

FRAME int parse_value(int depth) {
    return forever ? parse_list(depth + 1) * depth : 0;
}

FRAME int parse_list(int depth) {
    return parse_value(depth + 1) * depth;
}

static void *parse(void *arg) {
    return (char *)arg + parse_value(1);
}

SCRIPT(mutual) {
    run(0, parse);
}

FRAME int count_down(int frames) {
    volatile char frame[frames > 1 ? 1 : thread_stack_remaining() + 4096];
    frame[0] = 1;
    return frames > 1 ? count_down(frames - 1) + frame[0] : 0;
}

static void *overflow_in_frame_1234(void *arg) {
    return (char *)arg + count_down(1234);
}

SCRIPT(counted) {
    run(0, overflow_in_frame_1234);
}

static void *attach_and_overflow(void *arg) {
    OK(thread_attach(NULL));
    return overflow(arg);
}

SCRIPT(attached) {
    on_pthread(attach_and_overflow, NULL);
}

static void *attach_and_detach(void *arg) {
    for (int i = 0; i < 10; i++) {
        OK(thread_attach(NULL));
        OK(thread_detach());
    }
    return arg;
}

/* Once they have been repeated, attaches and starts do not enter Go. */
SCRIPT(attached_after_many) {
    for (int i = 0; i < 100; i++)
        on_pthread(attach_and_detach, NULL);
    on_pthread(attach_and_overflow, NULL);
}

SCRIPT(created_after_many) {
    for (int i = 0; i < 100; i++)
        join(start(NULL, return_arg, NULL));
    join(start(NULL, overflow, NULL));
}

SCRIPT(main_thread) {
    attach_and_overflow(NULL);
}

SCRIPT(unmanaged) {
    run(0, return_arg);
    on_pthread(overflow, NULL);
}

static pthread_barrier_t together;

static void *overflow_together(void *arg) {
    pthread_barrier_wait(&together);
    return overflow(arg);
}

SCRIPT(eight_at_once) {
    pthread_barrier_init(&together, NULL, 8);
    for (int i = 0; i < 7; i++)
        start(NULL, overflow_together, NULL);
    run(0, overflow_together);
}

static void exit_42(int signal) {
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    bool as_asked = sigismember(&mask, SIGUSR1) && !sigismember(&mask, SIGUSR2);
    _exit(signal == SIGSEGV && as_asked ? 42 : 1);
}

SCRIPT(host_handler) {
    struct sigaction action = {.sa_handler = exit_42, .sa_flags = SA_ONSTACK};
    sigaddset(&action.sa_mask, SIGUSR1);
    OK(sigaction(SIGSEGV, &action, NULL));
    run(0, overflow);
}

static void say_so(int signal) {
    (void)signal;
    CHECK(write(STDOUT_FILENO, "handled\n", 8) == 8);
}

SCRIPT(one_shot_handler) {
    OK(sigaction(SIGSEGV, &(struct sigaction){.sa_handler = say_so, .sa_flags = SA_RESETHAND},
                 NULL));
    run(0, overflow);
}

static void *write_to(void *address) {
    *(volatile char *)address = 1;
    return NULL;
}

SCRIPT(null_pointer) {
    run(THREAD_CATCH_OVERFLOW, write_to);
}

static void *write_below_stack(void *arg) {
    (void)arg;
    return write_to((char *)info_of(thread_self()).stack_low - 1);
}

SCRIPT(stray_pointer) {
    run(THREAD_CATCH_OVERFLOW, write_below_stack);
}

static void *send_signal(void *arg) {
    raise(SIGSEGV);
    return arg;
}

SCRIPT(sent_signal) {
    run(THREAD_CATCH_OVERFLOW, send_signal);
}

/* ---- Where recovery is not safe ---- */

static void *compile_nested(void *arg) {
    static char pattern[50001];
    regex_t regex;
    regcomp(&regex, memset(pattern, '(', sizeof pattern - 1), REG_EXTENDED);
    return arg;
}

SCRIPT(recursion_inside_libc) {
    run(THREAD_CATCH_OVERFLOW, compile_nested);
}

static void overflow_once(void) {
    overflow(NULL);
}

static void *overflow_under_once(void *arg) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, overflow_once);
    return arg;
}

SCRIPT(recursion_beneath_libc) {
    run(THREAD_CATCH_OVERFLOW, overflow_under_once);
}

static void overflow_in_hook(void *arg) {
    overflow(arg);
}

static void *shut_down(void *arg) {
    thread_group_handle group;
    OK(thread_group_create(&group, NULL));
    OK(thread_group_at_exit(group, overflow_in_hook, NULL));
    OK(thread_group_shutdown(group, THREAD_FOREVER));
    return arg;
}

SCRIPT(recursion_beneath_this_library) {
    run(THREAD_CATCH_OVERFLOW, shut_down);
}

static void overflow_in_handler(int signal) {
    (void)signal;
    overflow(NULL);
}

static void *take_signal(void *arg) {
    signal(SIGUSR1, overflow_in_handler);
    raise(SIGUSR1);
    return arg;
}

SCRIPT(recursion_in_a_signal_handler) {
    run(THREAD_CATCH_OVERFLOW, take_signal);
}

static void *overflow_at_exit(void *arg) {
    OK(thread_at_exit(overflow_in_hook, NULL));
    return arg;
}

SCRIPT(recursion_after_the_function) {
    run(THREAD_CATCH_OVERFLOW, overflow_at_exit);
}

FRAME void *smash_and_overflow(void *arg) {
    uintptr_t *frame = __builtin_frame_address(0);
    ((volatile uintptr_t *)frame)[1] = 8; /* the return address */
    return (char *)overflow(arg) + 1;
}

SCRIPT(recursion_on_a_damaged_stack) {
    run(THREAD_CATCH_OVERFLOW, smash_and_overflow);
}

/* ---- Where the report is hindered ---- */

static void *fork_and_overflow(void *arg) {
    int status;
    if (fork() == 0)
        overflow(arg);
    CHECK(wait(&status) > 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
    return arg;
}

SCRIPT(forked) {
    run(THREAD_CATCH_OVERFLOW, fork_and_overflow);
}

static sem_t reaper_is_held;

static void *allocate(void *context, size_t size, size_t alignment) {
    (void)context;
    return aligned_alloc(alignment, size);
}

static void never_return(void *context, void *base, size_t size) {
    (void)context, (void)base, (void)size;
    sem_post(&reaper_is_held);
    while (forever)
        pause();
}

SCRIPT(stalled_symbolizer) {
    thread_options options = with_flags(THREAD_AUTO_RELEASE);
    options.allocator = &(thread_stack_allocator){allocate, never_return, NULL};
    sem_init(&reaper_is_held, 0, 0);
    start(&options, return_arg, NULL);
    await(&reaper_is_held);
    run(0, overflow);
}

SCRIPT(full_stderr) {
    int ends[2];
    OK(pipe2(ends, O_NONBLOCK));
    while (write(ends[1], ends, sizeof ends) > 0) {
    }
    OK(fcntl(ends[1], F_SETFL, 0));
    CHECK(dup2(ends[1], STDERR_FILENO) >= 0);
    run(0, overflow);
}

SCRIPT(broken_stderr) {
    int ends[2];
    OK(pipe(ends));
    OK(close(ends[0]));
    CHECK(dup2(ends[1], STDERR_FILENO) >= 0);
    run(0, overflow);
}

SCRIPT(no_descriptors) {
    run(0, return_arg);
    OK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3}));
    run(0, overflow);
}
