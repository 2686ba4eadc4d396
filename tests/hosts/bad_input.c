/* Bad input gets its error code and a message that names the cause, and nothing is kept. */
#include <locale.h>

#include "check.h"

static void *must_not_run(void *arg) {
    (void)arg;
    FAIL("a failed call ran its function");
}

static void refuse_create(const void *options, int code, const char *words) {
    thread_handle thread = 7;
    errno = EDOM;
    REFUSED(thread_create(&thread, options, must_not_run, NULL), code, words);
    CHECK_EQ(errno, EDOM);
    CHECK_EQ(thread, 0);
}

#define OPTIONS(...) (&(thread_options){.size = sizeof(thread_options), __VA_ARGS__})

static void refuse_both(const void *options, int code, const char *words) {
    refuse_create(options, code, words);
    REFUSED(thread_attach(options), code, words);
    CHECK_EQ(thread_self(), 0);
}

#define REFUSALS(name)                                                                             \
    static void name##_round(void);                                                                \
    CASE(name) {                                                                                   \
        check_no_leak(name##_round);                                                               \
    }                                                                                              \
    static void name##_round(void)

REFUSALS(null_arguments_are_refused) {
    thread_handle thread;
    REFUSED(thread_create(&thread, NULL, NULL, NULL), EINVAL, "function is NULL");
    REFUSED(thread_create(NULL, NULL, must_not_run, NULL), EINVAL, "handle is NULL");
    REFUSED(thread_get_stats(NULL), EINVAL, "thread_stats is NULL");
    thread = start(NULL, return_arg, NULL);
    REFUSED(thread_get_info(thread, NULL), EINVAL, "thread_info is NULL");
    REFUSED(thread_open_fd(thread, NULL), EINVAL, "descriptor is NULL");
    REFUSED(thread_wait(thread, -2), EINVAL, "-2 is negative");
    OK(thread_join(thread, NULL));
}

static void refuse_handle(thread_handle thread, const char *words) {
    thread_info info = THREAD_INFO_INIT;
    int fd = 3;
    REFUSED(thread_join(thread, NULL), ESRCH, words);
    REFUSED(thread_release(thread), ESRCH, words);
    REFUSED(thread_resume(thread), ESRCH, words);
    REFUSED(thread_wait(thread, 0), ESRCH, words);
    REFUSED(thread_get_info(thread, &info), ESRCH, words);
    REFUSED(thread_open_fd(thread, &fd), ESRCH, words);
    CHECK_EQ(fd, -1);
}

REFUSALS(stale_and_made_up_handles_are_refused) {
    refuse_handle(0, "never issued");
    refuse_handle(UINT64_MAX, "never issued");
    thread_handle thread = start(NULL, return_arg, NULL);
    join(thread);
    refuse_handle(thread, "already joined");

    thread = start(OPTIONS(.flags = THREAD_SUSPENDED), return_arg, NULL);
    OK(thread_release(thread));
    REFUSED(thread_join(thread, NULL), ESRCH, "already released");
    REFUSED(thread_release(thread), ESRCH, "already released");
    OK(thread_resume(thread));
}

REFUSALS(bad_options_are_refused) {
    char name[257] = "";
    memset(name, 'n', 256);
    refuse_both(OPTIONS(.name = name), EINVAL, "255 bytes");
    join(start(OPTIONS(.name = name + 1), return_arg, NULL));
    refuse_both(OPTIONS(.flags = 1u << 20), EINVAL, "unknown flags 0x100000");
    refuse_both(OPTIONS(.flags = THREAD_BACKGROUND | THREAD_FOREGROUND), EINVAL, "both");
    refuse_both(OPTIONS(.locale = "xx_NOWHERE.%s"), EINVAL, "xx_NOWHERE.%s");
    refuse_both(OPTIONS(.allocator = &(thread_stack_allocator){0}), EINVAL, "allocator needs");
    REFUSED(thread_attach(OPTIONS(.flags = THREAD_SUSPENDED)), EINVAL, "only to a new thread");
    REFUSED(thread_attach(OPTIONS(.stack_size = 1 << 20)), EINVAL, "keeps its stack");
}

REFUSALS(sizes_over_the_limit_are_refused) {
    const size_t sizes[] = {((size_t)64 << 30) + 1, SIZE_MAX / 2, SIZE_MAX - 4095, SIZE_MAX};
    for (int i = 0; i < 4; i++) {
        refuse_create(OPTIONS(.stack_size = sizes[i]), EINVAL, "stack_size");
        refuse_create(OPTIONS(.guard_size = sizes[i]), EINVAL, "guard_size");
    }
}

REFUSALS(structs_of_another_size_follow_the_rule) {
    refuse_both(&(thread_options){0}, EINVAL, "size is 0");
    refuse_both(&(thread_options){.size = 13}, EINVAL, "size is 13");
    refuse_both(&(thread_options){.size = UINT32_MAX}, E2BIG, "4294967295");

    struct {
        thread_options known;
        char tail[16];
    } newer = {{.size = sizeof newer}, ""};
    join(start(&newer.known, return_arg, NULL));
    newer.tail[15] = 1;
    refuse_both(&newer, E2BIG, "beyond");

    /* What lies past an older struct is neither read nor written. */
    thread_options older = {.size = 16, .name = "old", .stack_size = SIZE_MAX};
    thread_handle thread = start(&older, return_arg, NULL);
    thread_info info = {.size = 16, .role = 77};
    OK(thread_get_info(thread, &info));
    CHECK(info.size == 16 && info.handle == thread && info.role == 77);
    info.size = 0;
    REFUSED(thread_get_info(thread, &info), EINVAL, "thread_info.size is 0");
    join(thread);
}

static void *detach_without_attach(void *arg) {
    REFUSED(thread_detach(), EINVAL, "no attach");
    return arg;
}

REFUSALS(a_detach_needs_an_attach) {
    detach_without_attach(NULL);
    on_pthread(detach_without_attach, NULL);
    join(start(NULL, detach_without_attach, NULL));
}

static void *check_no_error(void *arg) {
    CHECK_TEXT(thread_last_error(), "");
    return arg;
}

CASE(the_last_error_belongs_to_its_thread_and_outlives_successes) {
    OK(thread_attach(NULL));
    CHECK_EQ(thread_resume(0), ESRCH);
    join(start(NULL, check_no_error, NULL));
    OK(thread_detach());
    CHECK_TEXT(thread_last_error(), "handle 0 was never issued");
}
