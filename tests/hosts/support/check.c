#include "check.h"

#include <stdarg.h>
#include <sys/resource.h>

static struct {
    const char *name;
    void (*run)(void);
    bool listed;
} cases[128];
static size_t case_count;

char **script_args;

void add_case(const char *name, void (*run)(void), bool listed) {
    CHECK(case_count < sizeof cases / sizeof *cases);
    cases[case_count].name = name;
    cases[case_count].run = run;
    cases[case_count++].listed = listed;
}

void check_failed(const char *file, int line, const char *format, ...) {
    va_list args;
    va_start(args, format);
    fprintf(stderr, "%s:%d: ", file, line);
    vfprintf(stderr, format, args);
    fprintf(stderr, " (last error: %s)\n", thread_last_error());
    va_end(args);
    _exit(99);
}

int main(int argc, char **argv) {
    CHECK(argc > 1);
    OK(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}));
    script_args = argv + 2;
    bool list = strcmp(argv[1], "--list") == 0, all = strcmp(argv[1], "--all") == 0;
    for (size_t i = 0; i < case_count; i++) {
        if (list && cases[i].listed)
            puts(cases[i].name);
        if (all && cases[i].listed)
            cases[i].run();
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    CHECK(list || all);
    return 0;
}

bool under_checker(void) {
    return getenv("HOST_CHECKER") != NULL;
}

thread_stats stats(void) {
    thread_stats now = THREAD_STATS_INIT;
    OK(thread_get_stats(&now));
    return now;
}

thread_info info_of(thread_handle thread) {
    thread_info info = THREAD_INFO_INIT;
    OK(thread_get_info(thread, &info));
    return info;
}

thread_options with_flags(uint32_t flags) {
    thread_options options = THREAD_OPTIONS_INIT;
    options.flags = flags;
    return options;
}

thread_handle start(const thread_options *options, thread_fn fn, void *arg) {
    thread_handle thread;
    OK(thread_create(&thread, options, fn, arg));
    return thread;
}

void *join(thread_handle thread) {
    void *result;
    OK(thread_join(thread, &result));
    return result;
}

void *on_pthread(thread_fn fn, void *arg) {
    pthread_t id;
    void *result;
    OK(pthread_create(&id, NULL, fn, arg));
    OK(pthread_join(id, &result));
    return result;
}

void await(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0)
        CHECK_EQ(errno, EINTR);
}

void *return_arg(void *arg) {
    return arg;
}

void *await_arg(void *semaphore) {
    await(semaphore);
    return NULL;
}
