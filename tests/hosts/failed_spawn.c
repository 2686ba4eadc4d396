/* A start that fails in pthread_create, which this host replaces. */
#include <dlfcn.h>

#include "check.h"

static __thread bool refuse;

int pthread_create(pthread_t *id, const pthread_attr_t *attr, thread_fn fn, void *arg) {
    __typeof__(pthread_create) *real = dlsym(RTLD_NEXT, "pthread_create");
    return refuse ? EAGAIN : real(id, attr, fn, arg);
}

static void failed_round(void) {
    thread_handle thread;
    thread_options options = THREAD_OPTIONS_INIT;
    options.locale = "C.UTF-8";
    refuse = true;
    REFUSED(thread_create(&thread, &options, return_arg, NULL), EAGAIN, "no more threads");
    CHECK_EQ(thread, 0);
    refuse = false;
    join(start(&options, return_arg, NULL));
}

SCRIPT(a_failed_spawn_loses_no_stack) {
    check_no_leak(failed_round);
}
