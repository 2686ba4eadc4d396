/* Measuring stacks, dumps and the settings. A Go test reads what the scripts print. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "check.h"

enum { KIB = 1024 };

static __attribute__((noinline)) void *use(void *size) {
    volatile char frame[(size_t)size + 1];
    for (size_t i = 0; i <= (size_t)size; i += 256)
        frame[i] = 0;
    return (void *)(uintptr_t)frame[0];
}

static thread_options named(const char *name, uint32_t flags) {
    thread_options options = with_flags(flags);
    options.name = name;
    options.stack_size = 1024 * KIB;
    return options;
}

/* The slack is a page at each end, and what the exit funnel may use. */
static void check_peak(thread_handle thread, size_t used) {
    size_t peak = info_of(thread).stack_peak, slack = 2 * (size_t)getpagesize() + 8 * KIB;
    if (peak < used || peak > used + slack)
        FAIL("the peak is %zu after a use of %zu", peak, used);
}

static void measure_shrinking_uses(const thread_options *options) {
    for (size_t used = 900 * KIB; used > KIB; used /= 3) {
        thread_handle thread = start(options, use, (void *)used);
        OK(thread_wait(thread, THREAD_FOREVER));
        check_peak(thread, used);
        join(thread);
    }
}

CASE(the_peak_is_right_on_a_stack_that_was_used_further_before) {
    thread_options plain = named("", 0), measured = named("", THREAD_MEASURE_STACK);
    join(start(&plain, use, (void *)(1000 * KIB)));
    thread_stats before = stats();
    measure_shrinking_uses(&measured);
    CHECK_EQ(stats().stacks_reused - before.stacks_reused,
             stats().stacks_total - before.stacks_total);
}

static void *allocate_dirty(void *context, size_t size, size_t alignment) {
    (void)context;
    return memset(aligned_alloc(alignment, size), 7, size);
}

static void free_block(void *context, void *base, size_t size) {
    (void)context, (void)size;
    free(base);
}

CASE(the_peak_is_right_in_a_users_memory) {
    thread_options options = named("", THREAD_MEASURE_STACK);
    options.allocator = &(thread_stack_allocator){allocate_dirty, free_block, NULL};
    measure_shrinking_uses(&options);
}

static void *lock_stack(void *arg) {
    thread_info info = info_of(thread_self());
    OK(mlock(info.stack_low, (size_t)((char *)info.stack_high - (char *)info.stack_low)));
    return arg;
}

CASE(the_peak_is_right_in_locked_memory) {
    thread_options options = named("", THREAD_MEASURE_STACK);
    join(start(&options, lock_stack, NULL));
    measure_shrinking_uses(&options);
}

CASE(a_thread_that_is_not_measured_has_no_peak_and_an_overflowed_one_has_all) {
    for (uint32_t measure = 0; measure <= THREAD_MEASURE_STACK; measure += THREAD_MEASURE_STACK) {
        thread_options options = named("", THREAD_CATCH_OVERFLOW | measure);
        thread_handle thread = start(&options, use, (void *)(1100 * KIB));
        OK(thread_wait(thread, THREAD_FOREVER));
        CHECK_EQ(info_of(thread).stack_peak, measure ? 1024 * KIB : 0);
        CHECK_EQ(thread_join(thread, NULL), EOWNERDEAD);
    }
}

static sem_t ready, may_end;

static void *use_and_stay(void *size) {
    use(size);
    sem_post(&ready);
    await(&may_end);
    return NULL;
}

static thread_handle start_staying(thread_options options, size_t used) {
    thread_handle thread;
    OK(thread_create(&thread, &options, use_and_stay, (void *)used)); /* the origin */
    await(&ready);
    return thread;
}

CASE(a_running_threads_peak_so_far_can_be_read) {
    thread_handle thread = start_staying(named("", THREAD_MEASURE_STACK), 300 * KIB);
    check_peak(thread, 300 * KIB);
    sem_post(&may_end);
    join(thread);
}

CASE(a_dump_to_a_bad_descriptor_names_it) {
    REFUSED(thread_dump(-1), EBADF, "descriptor -1");
}

static void *dump_and_close(void *fd) {
    OK(thread_dump((int)(intptr_t)fd));
    OK(close((int)(intptr_t)fd));
    return NULL;
}

CASE(a_long_dump_arrives_whole_through_a_small_non_blocking_pipe) {
    enum { THREADS = 1000 };
    static thread_handle threads[THREADS];
    thread_options options = named("waiting", THREAD_SUSPENDED);
    for (int i = 0; i < THREADS; i++)
        threads[i] = start(&options, return_arg, NULL);
    int ends[2], lines = 0, queued = 0;
    OK(pipe(ends));
    OK(fcntl(ends[1], F_SETFL, O_NONBLOCK));
    int capacity = fcntl(ends[1], F_SETPIPE_SZ, 1);
    thread_handle dumper = start(NULL, dump_and_close, (void *)(intptr_t)ends[1]);
    EVENTUALLY(ioctl(ends[0], FIONREAD, &queued) == 0 && queued == capacity);
    FILE *text = fdopen(ends[0], "r");
    for (char line[512]; fgets(line, sizeof line, text);)
        lines += strncmp(line, "waiting ", 8) == 0;
    OK(fclose(text));
    CHECK_EQ(lines, THREADS);
    join(dumper);
    for (int i = 0; i < THREADS; i++) {
        OK(thread_resume(threads[i]));
        join(threads[i]);
    }
}

static void *fail_to_open(void *arg) {
    CHECK(open("", O_RDONLY) < 0);
    return use_and_stay(arg);
}

SCRIPT(dump) {
    OK(thread_dump(STDOUT_FILENO));
    thread_options options = with_flags(0);
    options.name = "host";
    OK(thread_attach(&options));
    join(start(NULL, return_arg, NULL));

    options = named("opener", THREAD_BACKGROUND);
    options.locale = "C.UTF-8";
    thread_handle opener = start(&options, fail_to_open, NULL);
    await(&ready);
    OK(thread_request_stop(opener));
    start_staying(named("measured", THREAD_MEASURE_STACK), 500 * KIB);
    options = named("two\nlines\t\x1b[2J", THREAD_SUSPENDED);
    start(&options, return_arg, NULL);
    OK(thread_dump(STDOUT_FILENO));
    printf("opener is %lu %d\n", opener, info_of(opener).tid);
}

static void *own_stack_size(void *arg) {
    (void)arg;
    return (void *)info_of(thread_self()).stack_size;
}

SCRIPT(default_size) {
    thread_options options = named("", 0);
    CHECK_EQ(join(start(&options, own_stack_size, NULL)), 1024 * KIB);
    for (int i = 0; i < 3; i++) {
        thread_handle thread;
        if (thread_create(&thread, NULL, own_stack_size, NULL) == EINVAL)
            puts(thread_last_error());
        else
            printf("%zu\n", (size_t)join(thread));
    }
}

SCRIPT(work_and_exit) {
    thread_options parser = named("parser", 0), idle = named("idle", 0);
    for (size_t used = 100 * KIB; used <= 700 * KIB; used += 300 * KIB)
        join(start(&parser, use, (void *)used));
    join(start(&idle, return_arg, NULL));
    for (int i = 0; i < 5; i++)
        join(start(NULL, return_arg, NULL));
    start_staying(named("left over", 0), 200 * KIB);
}

SCRIPT(many_names) {
    for (int i = 0; i < 1200; i++) {
        char name[16];
        snprintf(name, sizeof name, "job-%d", i);
        thread_options options = named(name, 0);
        join(start(&options, return_arg, NULL));
    }
}
