/* Work that shows the library to be in order, for the suites that first try to upset it. */
#ifndef EXERCISE_H
#define EXERCISE_H

#include "check.h"

/* Starts, waits for and attaches threads, and runs a call, in a group of its own. */
static inline void exercise(void) {
    thread_options options = THREAD_OPTIONS_INIT;
    OK(thread_group_create(&options.group, NULL));
    thread_handle thread = start(&options, return_arg, &options);
    OK(thread_wait(thread, 200000)); /* with a timeout, it relies on the reaper */
    CHECK(join(thread) == &options);
    OK(thread_attach(&options));
    OK(thread_detach());
    thread_call_handle call;
    void *result;
    OK(thread_call_begin(&call, options.group, return_arg, &call));
    OK(thread_call_end(call, &result));
    CHECK(result == &call);
    OK(thread_group_shutdown(options.group, THREAD_FOREVER));
    OK(thread_group_release(options.group));
}

static inline void *exercise_and_return(void *arg) {
    exercise();
    return arg;
}

/* Makes about 20 MB of garbage, so that Go's collector and scavenger get to run. */
static inline void make_go_collect(void) {
    char name[256] = "";
    memset(name, 'x', sizeof name - 1);
    thread_options options = THREAD_OPTIONS_INIT;
    options.name = name;
    for (int i = 0; i < 30000; i++) {
        OK(thread_attach(&options));
        OK(thread_detach());
    }
}

#endif
