/* The Boehm collector: its pthread wrappers, and the registration of a foreign thread. */
#define GC_THREADS
#define GC_NO_THREAD_REDIRECTS
#include <gc.h>
#include <stdio.h>

#include "bench.h"

static const char *version(void) {
    static char text[32];
    unsigned v = GC_get_version();
    snprintf(text, sizeof text, "%u.%u.%u", v >> 16, v >> 8 & 0xff, v & 0xff);
    return text;
}

static void setup(void) {
    GC_INIT();
    GC_allow_register_threads();
}

static uintptr_t start(struct task *task) {
    pthread_t thread;
    CHECK(GC_pthread_create(&thread, NULL, run_task, task) == 0);
    return thread;
}

static void join(uintptr_t thread) {
    CHECK(GC_pthread_join(thread, NULL) == 0);
}

/* This is the cheaper of its two ways: GC_get_stack_base would ask the system each time. */
static void *register_and_unregister(struct GC_stack_base *base, void *unused) {
    CHECK(GC_register_my_thread(base) == GC_SUCCESS);
    CHECK(GC_unregister_my_thread() == GC_SUCCESS);
    return unused;
}

static void attach_and_detach(void) {
    GC_call_with_stack_base(register_and_unregister, NULL);
}

const struct peer peer = {
    .version = version,
    .setup = setup,
    .start = start,
    .join = join,
    .attach_and_detach = attach_and_detach,
};
