/* Whatever is legal on a pthread is legal on one of ours, and leaves the library in order. */
#include <execinfo.h>
#include <fenv.h>
#include <limits.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "exercise.h"

/* Runs the function on each kind of thread, and then wants them all reclaimed. */
static void on_every_kind(thread_fn fn) {
    thread_stats before = stats();
    on_pthread(fn, NULL);
    join(start(NULL, fn, NULL));
    OK(thread_release(start(NULL, fn, NULL)));
    await_counters(&before);
    exercise();
}

static void *check_attributes(void *unused) {
    pthread_attr_t attr;
    char *low, here;
    size_t size;
    OK(pthread_getattr_np(pthread_self(), &attr));
    OK(pthread_attr_getstack(&attr, (void **)&low, &size));
    OK(pthread_attr_destroy(&attr));
    thread_info info = info_of(thread_self());
    CHECK(low == info.stack_low && low + size == info.stack_high);
    CHECK(low < &here && &here < low + size);
    CHECK_EQ(low[0], 0); /* a collector that scans these bounds meets no guard */
    CHECK(info.pthread == pthread_self() && info.tid == gettid());
    void *frames[64];
    int depth = backtrace(frames, 64);
    CHECK(depth > 2 && depth < 64);
    return unused;
}

CASE(a_thread_can_ask_glibc_about_itself) {
    join(start(NULL, check_attributes, NULL));
}

static void *check_inheritance(void *cpus) {
    cpu_set_t own;
    OK(sched_getaffinity(0, sizeof own, &own));
    CHECK(CPU_EQUAL(&own, (cpu_set_t *)cpus));
    CHECK_EQ(sched_getscheduler(0), SCHED_BATCH);
    CHECK_EQ(fegetround(), FE_UPWARD);
    return NULL;
}

static void *change_scheduling(void *unused) {
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(sched_getcpu(), &cpus);
    OK(pthread_setaffinity_np(pthread_self(), sizeof cpus, &cpus));
    OK(pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){0}));
    OK(pthread_setname_np(pthread_self(), "renamed"));
    OK(fesetround(FE_UPWARD));
    join(start(NULL, check_inheritance, &cpus));
    check_inheritance(&cpus);
    return unused;
}

CASE(scheduling_and_rounding_can_change_and_are_inherited) {
    on_every_kind(change_scheduling);
}

static void *trap_floating_point(void *unused) {
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    exercise();
    make_go_collect();
    return unused;
}

CASE(floating_point_traps_can_be_on) {
    join(start(NULL, trap_floating_point, NULL));
}

static void *set_ids_until_stopped(void *unused) {
    do {
        OK(setuid(getuid()));
        OK(setgid(getgid()));
    } while (thread_sleep(1) == 0);
    return unused;
}

CASE(setuid_reaches_every_thread_while_go_runs) {
    thread_handle thread = start(NULL, set_ids_until_stopped, NULL);
    exercise();
    make_go_collect();
    OK(thread_request_stop(thread));
    join(thread);
}

static __thread char *handler_frame;

static void note_frame(int signal) {
    (void)signal;
    handler_frame = __builtin_frame_address(0);
}

static void *change_signal_stack(void *unused) {
    const size_t size = 128 * 1024;
    char *own = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    stats();
    OK(sigaltstack(&(stack_t){.ss_sp = own, .ss_size = size}, NULL));
    exercise();
    OK(raise(SIGUSR1));
    CHECK(own < handler_frame && handler_frame < own + size);
    OK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL));
    OK(munmap(own, size));
    exercise();
    OK(raise(SIGUSR1));
    return unused;
}

CASE(a_thread_can_replace_and_disable_its_signal_stack) {
    OK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = note_frame, .sa_flags = SA_ONSTACK},
                 NULL));
    on_every_kind(change_signal_stack);
}

static __thread ucontext_t home, coroutine;

static void run_coroutine(void) {
    for (;;) {
        CHECK_EQ(thread_stack_remaining(), 0);
        exercise();
        OK(swapcontext(&coroutine, &home));
    }
}

static void *switch_stacks(void *unused) {
    const size_t size = 32 * 1024;
    OK(getcontext(&coroutine));
    coroutine.uc_stack = (stack_t){.ss_sp = malloc(size), .ss_size = size};
    makecontext(&coroutine, run_coroutine, 0);
    for (volatile int i = 0; i < 3; i++) {
        OK(swapcontext(&home, &coroutine));
        exercise();
    }
    free(coroutine.uc_stack.ss_sp);
    return unused;
}

CASE(calls_work_on_a_coroutines_stack) {
    switch_stacks(NULL);
    on_every_kind(switch_stacks);
}

static void exit_with_seven(void) {
    thread_exit((void *)7);
}

static void *exit_on(void *stack) {
    OK(getcontext(&coroutine));
    coroutine.uc_stack = *(stack_t *)stack;
    makecontext(&coroutine, exit_with_seven, 0);
    setcontext(&coroutine);
    FAIL("setcontext returned");
}

CASE(a_thread_can_end_on_a_coroutines_stack) {
    static char memory[256 * 1024];
    thread_stats before = stats();
    CHECK_EQ(join(start(NULL, exit_on, &(stack_t){.ss_sp = memory, .ss_size = sizeof memory})), 7);
    await_counters(&before);
}

static __thread sigjmp_buf back;

static void jump_back(int signal) {
    siglongjmp(back, signal);
}

static void *survive_a_fault(void *unused) {
    volatile char *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    stats();
    if (sigsetjmp(back, true) == 0)
        FAIL("read %d from a protected page", *page);
    return exercise_and_return(unused);
}

CASE(a_thread_can_jump_out_of_a_handler_from_before_the_first_thread) {
    signal(SIGSEGV, jump_back);
    on_every_kind(survive_a_fault);
}

/* As a JVM does. */
static void *use_and_protect_the_stacks_end(void *unused) {
    char *low = info_of(thread_self()).stack_low;
    memset(low, 1, 2 * (size_t)getpagesize());
    OK(mprotect(low, 2 * (size_t)getpagesize(), PROT_NONE));
    return unused;
}

static void *allocate(void *context, size_t size, size_t alignment) {
    (void)context;
    return aligned_alloc(alignment, size);
}

static void overwrite_and_free(void *context, void *block, size_t size) {
    (void)context;
    explicit_bzero(block, size);
    free(block);
}

CASE(a_guard_that_a_thread_leaves_on_its_stack_is_lifted) {
    thread_options options = THREAD_OPTIONS_INIT;
    options.stack_size = 256 * 1024;
    for (int i = 0; i < 3; i++)
        join(start(&options, use_and_protect_the_stacks_end, NULL));
    CHECK(stats().stacks_reused > 0);
    options.allocator = &(thread_stack_allocator){allocate, overwrite_and_free, NULL};
    join(start(&options, use_and_protect_the_stacks_end, NULL));
}

static void *detach_and_exit(void *unused) {
    OK(pthread_detach(pthread_self()));
    exercise();
    pthread_exit(unused);
}

CASE(a_thread_can_detach_itself_and_call_pthread_exit) {
    thread_stats before = stats();
    for (int i = 0; i < 20; i++) {
        join(start(NULL, detach_and_exit, NULL));
        OK(thread_release(start(NULL, detach_and_exit, NULL)));
    }
    await_counters(&before);
}

static void *die_holding(void *mutex) {
    OK(pthread_mutex_lock(mutex));
    return NULL;
}

CASE(a_robust_mutex_tells_of_its_owners_death) {
    pthread_mutexattr_t attr;
    pthread_mutex_t mutex;
    OK(pthread_mutexattr_init(&attr));
    OK(pthread_mutexattr_setrobust(&attr, PTHREAD_MUTEX_ROBUST));
    OK(pthread_mutex_init(&mutex, &attr));
    join(start(NULL, die_holding, &mutex));
    CHECK_EQ(pthread_mutex_lock(&mutex), EOWNERDEAD);
    OK(pthread_mutex_unlock(&mutex));
}

typedef struct spinner {
    sem_t started;
    pthread_t id;
} spinner;

static void *spin_cancellably(void *arg) {
    spinner *self = arg;
    self->id = pthread_self();
    sem_post(&self->started);
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    for (;;) {
    }
    return NULL;
}

CASE(a_thread_can_be_cancelled_asynchronously) {
    thread_stats before = stats();
    spinner thread;
    sem_init(&thread.started, 0, 0);
    thread_handle handle = start(NULL, spin_cancellably, &thread);
    await(&thread.started);
    OK(pthread_cancel(thread.id));
    CHECK_EQ(thread_join(handle, NULL), ECANCELED);
    await_counters(&before);
}

static pthread_key_t key;

static void call_in_rounds(void *rounds_left) {
    exercise();
    crt_rand();
    OK(pthread_setspecific(key, (char *)rounds_left - 1));
}

static void *set_key(void *unused) {
    OK(pthread_setspecific(key, (void *)PTHREAD_DESTRUCTOR_ITERATIONS));
    return unused;
}

CASE(calls_work_in_every_round_of_key_destructors) {
    OK(pthread_key_create(&key, call_in_rounds));
    on_every_kind(set_key);
}

static void *exit_process(void *unused) {
    (void)unused;
    exit(5);
}

SCRIPT(exit_on_our_thread) {
    exercise();
    join(start(NULL, exit_process, NULL));
}

static void *outlive(void *thread) {
    OK(pthread_join((pthread_t)thread, NULL));
    usleep(120 * 1000); /* time for an exit that comes too early */
    puts("outlived");
    return NULL;
}

static void *outlive_and_hand_over(void *thread) {
    outlive(thread);
    pthread_t next;
    OK(pthread_create(&next, NULL, return_arg, NULL));
    OK(thread_release(start(NULL, outlive, (void *)next)));
    return NULL;
}

/* stdout is a pipe, so the lines show only if the process ends by exit. */
SCRIPT(pthread_exit_in_main) {
    pthread_t id;
    puts("main");
    if (script_args[0])
        OK(pthread_create(&id, NULL, outlive_and_hand_over, (void *)pthread_self()));
    pthread_exit(NULL);
}
