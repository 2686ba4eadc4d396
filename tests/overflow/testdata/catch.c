/* Overflows that are caught. It needs no other source, so that any runner can build it. */
#include <locale.h>
#include <signal.h>
#include <sys/mman.h>

#include "../goapi/native/deep.h"
#include "check.h"

static thread_options catching(void) {
    thread_options options = with_flags(THREAD_CATCH_OVERFLOW);
    options.stack_size = 32768;
    return options;
}

static void *overflow(void *n) {
    return (void *)(intptr_t)overflow_number((size_t)n);
}

static void join_overflowed(thread_handle thread) {
    void *result = &result;
    REFUSED(thread_join(thread, &result), EOWNERDEAD, "stack overflow");
    CHECK(result == NULL);
}

static void expect_overflow(thread_fn fn, void *arg) {
    thread_options options = catching();
    join_overflowed(start(&options, fn, arg));
}

static void count(void *counter) {
    ++*(int *)counter;
}

static void *overflow_with_callback(void *counter) {
    OK(thread_at_exit(count, counter));
    return overflow(0);
}

CASE(the_thread_fails_with_a_backtrace_and_its_callbacks_run) {
    thread_options options = catching();
    uint64_t caught = stats().overflows_caught;
    int callbacks = 0;
    thread_handle thread = start(&options, overflow_with_callback, &callbacks);
    OK(thread_wait(thread, THREAD_FOREVER));
    thread_info info = info_of(thread);
    CHECK_EQ(info.outcome, THREAD_OUTCOME_OVERFLOWED);
    CHECK(strstr(info.failure, "descend at ") && strstr(info.failure, "deep.h:"));
    CHECK(strstr(info.failure, "more frames of descend\n"));
    CHECK_EQ(callbacks, 1);
    CHECK_EQ(stats().overflows_caught, caught + 1);
    join_overflowed(thread);
}

CASE(a_thread_that_does_not_overflow_returns_or_exits_as_usual) {
    thread_options options = catching();
    CHECK(join(start(&options, return_arg, &options)) == &options);
    CHECK(join(start(&options, (thread_fn)(void (*)(void))pthread_exit, &options)) == &options);
}

CASE(a_stack_is_reused_after_an_overflow_and_catches_the_next) {
    expect_overflow(overflow, 0);
    thread_stats before = stats();
    for (int i = 0; i < 10; i++)
        expect_overflow(overflow, 0);
    CHECK_EQ(stats().stacks_reused, before.stacks_reused + 10);
    await_counters(&before);
}

FRAME int descend_by(size_t size) {
    volatile char frame[size];
    frame[0] = 1;
    return forever ? descend_by(size) + frame[0] : 0;
}

static void *overflow_by(void *size) {
    return (void *)(intptr_t)descend_by((size_t)size);
}

CASE(frames_of_any_size_up_to_the_reserve_and_guard_are_caught) {
    const size_t sizes[] = {1, 4096, 70000, 130000, 180000};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        expect_overflow(overflow_by, (void *)sizes[i]);
}

static void *overflow_under_handler(void *counter) {
    pthread_cleanup_push(count, counter);
    overflow(0);
    pthread_cleanup_pop(0);
    return NULL;
}

static void exit_again(void *unused) {
    pthread_exit(unused);
}

static void *overflow_then_exit(void *counter) {
    OK(thread_at_exit(exit_again, NULL));
    return overflow_under_handler(counter);
}

CASE(abandoned_cleanup_handlers_are_forgotten) {
    int handlers = 0;
    expect_overflow(overflow_then_exit, &handlers);
    CHECK_EQ(handlers, 0);
}

static void *map(void *context, size_t size, size_t alignment) {
    (void)context, (void)alignment;
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void wipe_and_unmap(void *counter, void *base, size_t size) {
    memset(base, 0, size);
    OK(munmap(base, size));
    count(counter);
}

CASE(a_users_stack_catches_too_and_goes_back_writable) {
    int freed = 0;
    thread_stack_allocator allocator = {map, wipe_and_unmap, &freed};
    thread_options options = catching();
    options.allocator = &allocator;
    join_overflowed(start(&options, overflow, 0));
    CHECK_EQ(freed, 1);
}

static int host_faults;

static void open_page(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)context;
    host_faults++;
    OK(mprotect(info->si_addr, 1, PROT_READ | PROT_WRITE));
}

static void *touch_protected_page(void *arg) {
    volatile char *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *page = 1;
    OK(munmap((void *)page, 1));
    return arg;
}

static struct sigaction replaced;

static void chain(int signal, siginfo_t *info, void *context) {
    host_faults += 10;
    replaced.sa_sigaction(signal, info, context);
}

SCRIPT(the_hosts_handlers_get_other_faults_whenever_they_were_installed) {
    thread_options options = catching();
    struct sigaction action = {.sa_sigaction = open_page, .sa_flags = SA_SIGINFO};
    OK(sigaction(SIGSEGV, &action, NULL));
    join(start(&options, touch_protected_page, NULL));
    touch_protected_page(NULL);
    expect_overflow(overflow, 0);
    CHECK_EQ(host_faults, 2);

    action.sa_sigaction = chain;
    for (int round = 1; round <= 10; round++) {
        OK(sigaction(SIGSEGV, &action, &replaced));
        expect_overflow(overflow, 0);
        join(start(&options, touch_protected_page, NULL));
        CHECK_EQ(host_faults, 2 + 11 * round);
        OK(sigaction(SIGSEGV, &replaced, NULL));
    }
}

/* ---- Many at once ---- */

enum { THREADS = 8 };

static size_t storm_size(void) {
    const char *setting = getenv("OVERFLOWS");
    return setting ? strtoul(setting, NULL, 10) : 200;
}

static void free_block(void *unused) {
    (void)unused;
    free(block);
    block = NULL;
}

static void *overflow_and_tidy(void *n) {
    OK(thread_at_exit(free_block, NULL));
    return overflow(n);
}

/* A lock that an overflow left held would hang the other threads, or the end of this. */
static void storm(void (*begin)(uint64_t *, size_t), void (*end)(uint64_t)) {
    thread_stats before = stats();
    uint64_t running[THREADS];
    size_t total = storm_size();
    CHECK(shared_stream = fopen("/dev/null", "w"));
    for (size_t n = 0; n < total + THREADS; n++) {
        if (n >= THREADS)
            end(running[n % THREADS]);
        if (n < total)
            begin(&running[n % THREADS], n);
    }
    OK(fclose(shared_stream));
    CHECK_EQ(stats().overflows_caught, before.overflows_caught + total);
}

static void begin_thread(uint64_t *thread, size_t n) {
    thread_options options = catching();
    *thread = start(&options, overflow_and_tidy, (void *)n);
}

CASE(threads_overflow_inside_malloc_stdio_and_qsort) {
    storm(begin_thread, join_overflowed);
}

static thread_group_handle group;

static void begin_call(uint64_t *call, size_t n) {
    OK(thread_call_begin(call, group, overflow_and_tidy, (void *)n));
}

static void end_call(uint64_t call) {
    REFUSED(thread_call_end(call, NULL), EOWNERDEAD, "stack overflow");
}

CASE(helpers_fail_the_call_and_go_on) {
    thread_options defaults = catching();
    thread_group_options options = THREAD_GROUP_OPTIONS_INIT;
    options.defaults = &defaults;
    options.max_helpers = THREADS;
    OK(thread_group_create(&group, &options));
    uint64_t threads = stats().threads_total;
    storm(begin_call, end_call);
    CHECK(stats().threads_total - threads < storm_size() / 2);
    OK(thread_group_shutdown(group, THREAD_FOREVER));
    OK(thread_group_release(group));
}

static void overflow_and_return(void *counter) {
    count(counter);
    overflow(0);
}

static int overflow_main(void *arg) {
    return overflow_number((size_t)arg);
}

SCRIPT(finalizers_and_a_primary) {
    thread_options defaults = catching();
    thread_group_options options = THREAD_GROUP_OPTIONS_INIT;
    options.defaults = &defaults;
    OK(thread_group_create(&group, &options));
    int finalized = 0, code;
    for (int i = 0; i < 2; i++)
        OK(thread_finalize(group, overflow_and_return, &finalized));
    OK(thread_finalize_wait(group, THREAD_FOREVER));
    CHECK_EQ(finalized, 2);
    OK(thread_run_main(&code, &defaults, overflow_main, 0));
    CHECK_EQ(code, 1);
}

static void use_the_api(void) {
    thread_stats now = THREAD_STATS_INIT;
    int status = thread_get_stats(&now);
    CHECK(status == 0 || status == ENOMEM);
    CHECK(crt_setlocale(LC_ALL, NULL)); /* takes a lock */
    if (thread_attach(NULL) == 0)
        thread_detach();
}

static void *overflow_using_the_api(void *pad) {
    return (void *)(intptr_t)descend_padded((size_t)pad, use_the_api);
}

CASE(the_library_stays_usable_after_overflows_inside_it) {
    for (size_t pad = 0; pad < 512; pad += 16)
        expect_overflow(overflow_using_the_api, (void *)pad);
}
