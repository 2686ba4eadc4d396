/* Stacks from the user's own allocator. */
#include <sys/mman.h>

#include "check.h"

static struct pool {
    size_t misalignment;
    bool empty, expect_zeroes;
    char *block;
    size_t size;
    int allocated, freed;
} pool;

static void *allocate(void *context, size_t size, size_t alignment) {
    CHECK(context == &pool);
    if (pool.empty)
        return NULL;
    OK(posix_memalign((void **)&pool.block, alignment, size + pool.misalignment));
    pool.block += pool.misalignment;
    pool.size = size;
    pool.allocated++;
    return pool.block;
}

static void release(void *context, void *base, size_t size) {
    CHECK(context == &pool && base == pool.block && size == pool.size);
    CHECK(!pool.expect_zeroes || !memmem(base, size, "hush-hush", 9));
    explicit_bzero(base, size); /* faults if any of it is still protected */
    free(pool.block - pool.misalignment);
    __atomic_add_fetch(&pool.freed, 1, __ATOMIC_RELEASE);
}

static thread_options from_pool(uint32_t flags) {
    static const thread_stack_allocator allocator = {allocate, release, &pool};
    thread_options options = with_flags(flags);
    options.stack_size = 100000;
    options.allocator = &allocator;
    pool = (struct pool){0};
    return options;
}

static void *is_in_block(void *arg) {
    thread_info info = info_of(thread_self());
    CHECK(thread_stack_remaining() >= 98000);
    int ends[2];
    OK(pipe(ends));
    CHECK(under_checker() ||
          (write(ends[1], (char *)info.stack_low - 1, 1) < 0 && errno == EFAULT));
    close(ends[0]);
    close(ends[1]);
    return (char *)info.stack_low > pool.block && (char *)info.stack_high < pool.block + pool.size
               ? arg
               : NULL;
}

static void joined_round(void) {
    thread_options options = from_pool(0);
    uint64_t cached = stats().stacks_cached;
    CHECK(join(start(&options, is_in_block, "yes")));
    CHECK(pool.allocated == 1 && pool.freed == 1);
    CHECK(stats().stacks_cached <= cached);
}

CASE(the_thread_runs_guarded_in_the_block_which_is_freed_before_the_join_returns) {
    check_no_leak(joined_round);
}

CASE(the_block_of_a_released_thread_is_freed_too) {
    thread_stats before = stats();
    thread_options options = from_pool(THREAD_AUTO_RELEASE);
    start(&options, return_arg, NULL);
    EVENTUALLY(__atomic_load_n(&pool.freed, __ATOMIC_ACQUIRE) == 1);
    await_counters(&before);
}

CASE(the_allocator_is_copied) {
    thread_options options = from_pool(THREAD_SUSPENDED);
    thread_stack_allocator copy = *options.allocator;
    options.allocator = &copy;
    thread_handle thread = start(&options, return_arg, NULL);
    explicit_bzero(&copy, sizeof copy);
    OK(thread_resume(thread));
    OK(thread_wait(thread, 60000));
    CHECK_EQ(pool.freed, 1);
    join(thread);
}

CASE(a_block_that_cannot_be_guarded_gives_way_to_one_of_ours) {
    thread_options options = from_pool(0);
    pool.misalignment = 64;
    uint64_t fallbacks = stats().allocator_fallbacks;
    thread_handle thread = start(&options, is_in_block, NULL);
    CHECK_EQ(pool.freed, 1);
    join(thread);
    CHECK_EQ(stats().allocator_fallbacks, fallbacks + 1);
}

static void failed_start_round(void) {
    thread_handle thread;
    thread_options options = from_pool(0);
    options.locale = "xx_NOWHERE";
    REFUSED(thread_create(&thread, &options, return_arg, NULL), EINVAL, "xx_NOWHERE");
    CHECK_EQ(pool.freed, pool.allocated);
    options.locale = "C.UTF-8";
    pool.empty = true;
    REFUSED(thread_create(&thread, &options, return_arg, NULL), ENOMEM, "allocator had no block");
}

CASE(a_failed_start_keeps_no_block) {
    check_no_leak(failed_start_round);
}

static void *leave_secret(void *arg) {
    volatile char secret[4000];
    for (int i = 0; i < 4000; i++)
        secret[i] = "hush-hush"[i % 9];
    return (char *)arg + secret[0];
}

CASE(a_scrubbed_block_comes_back_without_its_contents) {
    thread_options options = from_pool(THREAD_SCRUB_STACK);
    pool.expect_zeroes = !under_checker();
    join(start(&options, leave_secret, NULL));
    CHECK_EQ(pool.freed, 1);
}

static void *exit_in_allocate(void *context, size_t size, size_t alignment) {
    (void)size, (void)alignment;
    pthread_exit(context);
}

static void *create_with_exiting_allocator(void *arg) {
    thread_options options = from_pool(0);
    options.allocator = &(thread_stack_allocator){exit_in_allocate, release, arg};
    start(&options, return_arg, NULL);
    return NULL;
}

static void exiting_allocator_round(void) {
    CHECK(on_pthread(create_with_exiting_allocator, &pool) == &pool);
}

CASE(no_go_frame_lies_beneath_the_allocator) {
    check_no_leak(exiting_allocator_round);
}
