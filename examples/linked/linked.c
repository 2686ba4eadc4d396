/* A recursion that is too deep for a default stack, on a thread with room for it. */
#include <err.h>
#include <stdio.h>
#include <threadshim.h>

enum { LEVELS = 100000 };

static size_t descend(size_t levels) {
    volatile char frame[256] = {1};
    return levels == 0 ? 0 : descend(levels - 1) + frame[0];
}

static void *work(void *levels) {
    return (void *)descend((size_t)levels);
}

int main(void) {
    thread_options options = THREAD_OPTIONS_INIT;
    options.name = "deep";
    options.stack_size = 256 << 20; /* address space: only the pages that it touches take memory */
    options.flags = THREAD_MEASURE_STACK;

    /* A wait keeps the handle, so the thread can be looked at before the join gives it up. */
    thread_handle thread;
    thread_info info = THREAD_INFO_INIT;
    void *levels;
    if (thread_create(&thread, &options, work, (void *)LEVELS) ||
        thread_wait(thread, THREAD_FOREVER) || thread_get_info(thread, &info) ||
        thread_join(thread, &levels))
        errx(1, "%s", thread_last_error());

    printf("%zu levels took %zu of %zu MiB\n", (size_t)levels, info.stack_peak >> 20,
           info.stack_size >> 20);
    return 0;
}
