/* soak THREADS [LEAK]: runs that many threads over every way of starting and ending, and requires
 * what the process holds to stay flat. LEAK plants one, to show that it would be seen. */
#include <locale.h>
#include <poll.h>
#include <process.h>
#include <sys/mman.h>
#include <windows.h>

#include "ways.h"

/* Each way starts one thread and sees it off. */
typedef void way(thread_options *options, enum ending ending);

static thread_handle launch(const thread_options *options, enum ending ending) {
    thread_handle thread = start(options, end_as_told, (void *)ending);
    if (ending == AWAITS_STOP)
        OK(thread_request_stop(thread));
    return thread;
}

static void collect(int (*join_fn)(uint64_t, void **), uint64_t handle, enum ending ending) {
    void *result;
    int code = join_fn(handle, &result);
    check_ending(ending, code, result);
}

static void joined(thread_options *options, enum ending ending) {
    collect(thread_join, launch(options, ending), ending);
}

/* Plain threads that follow each other take a shorter way. */
static void joined_plain(thread_options *options, enum ending ending) {
    (void)options;
    joined(NULL, ending);
}

static void resumed_and_awaited(thread_options *options, enum ending ending) {
    options->flags |= THREAD_SUSPENDED;
    thread_handle thread = launch(options, ending);
    OK(thread_resume(thread));
    OK(thread_wait(thread, 600000));
    collect(thread_join, thread, ending);
}

static void polled(thread_options *options, enum ending ending) {
    thread_handle thread = launch(options, ending);
    struct pollfd end = {.events = POLLIN};
    OK(thread_open_fd(thread, &end.fd));
    CHECK_EQ(poll(&end, 1, -1), 1);
    OK(close(end.fd));
    OK(thread_release(thread));
}

static void released(thread_options *options, enum ending ending) {
    OK(thread_release(launch(options, ending)));
}

static void auto_released(thread_options *options, enum ending ending) {
    options->flags |= THREAD_AUTO_RELEASE;
    launch(options, ending);
}

static void *detach_self(void *ending) {
    OK(pthread_detach(pthread_self()));
    return end_as_told(ending);
}

static void detached_by_itself(thread_options *options, enum ending ending) {
    (void)ending;
    thread_handle thread = start(options, detach_self, (void *)THREAD_EXITS);
    OK(thread_wait(thread, 600000));
    collect(thread_join, thread, THREAD_EXITS);
}

static __attribute__((noinline)) void *recurse(void *more) {
    void *volatile frame[64] = {more};
    return frame[0] && recurse(frame[0]) ? frame[1] : frame[2];
}

static void overflowed(thread_options *options, enum ending ending) {
    (void)ending;
    options->flags |= THREAD_CATCH_OVERFLOW;
    options->stack_size = 32 << 10;
    REFUSED(thread_join(start(options, recurse, options), NULL), EOWNERDEAD, "overflow");
}

static void end_without_result(void *ending) {
    end_as_told(ending);
}

static unsigned end_on_windows(void *ending) {
    end_as_told(ending);
    _endthreadex(0);
}

/* A failure would end the process, as it does on Windows. */
static void windows_awaited(thread_options *options, enum ending ending) {
    (void)options;
    HANDLE thread = (HANDLE)_beginthreadex(NULL, 0, end_on_windows,
                                           (void *)(uintptr_t)(ending % FAILS), 0, NULL);
    CHECK(thread && WaitForSingleObject(thread, INFINITE) == WAIT_OBJECT_0 && CloseHandle(thread));
}

static void windows_unawaited(thread_options *options, enum ending ending) {
    (void)options;
    CHECK(_beginthread(end_without_result, 0, (void *)(uintptr_t)(ending % FAILS)) !=
          (uintptr_t)-1);
}

static void *attach_and_end(void *ending) {
    OK(thread_attach(NULL));
    if ((uintptr_t)ending != AWAITS_STOP)
        return end_as_told(ending);
    end_as_told((void *)RETURNS);
    OK(thread_detach());
    return NULL;
}

static void attached(thread_options *options, enum ending ending) {
    (void)options;
    on_pthread(attach_and_end, (void *)ending);
}

static void *use_crt(void *exits) {
    CHECK(crt_setlocale(LC_ALL, "C.UTF-8") && crt_strerror(EDOM));
    CHECK_EQ(thread_detach(), EINVAL);
    if (exits)
        thread_exit(NULL);
    return NULL;
}

static void never_attached(thread_options *options, enum ending ending) {
    on_pthread(use_crt, ending % 2 ? options : NULL);
}

static int main_function(void *ending) {
    return (int)(uintptr_t)end_as_told(ending);
}

static void primary(thread_options *options, enum ending ending) {
    int code;
    OK(thread_run_main(&code, options, main_function, (void *)(uintptr_t)(ending % AWAITS_STOP)));
}

static thread_group_handle group_with(const thread_options *defaults) {
    thread_group_options options = THREAD_GROUP_OPTIONS_INIT;
    options.defaults = defaults;
    options.grace_ms = 600000;
    thread_group_handle group;
    OK(thread_group_create(&group, &options));
    return group;
}

static void end_group(thread_group_handle group) {
    OK(thread_group_shutdown(group, THREAD_FOREVER));
    OK(thread_group_release(group));
}

static void never_resumed(thread_options *options, enum ending ending) {
    options->group = group_with(NULL);
    options->flags |= THREAD_SUSPENDED;
    thread_handle thread = launch(options, ending);
    end_group(options->group);
    collect(thread_join, thread, IS_CANCELLED);
}

static void pool_helper(thread_options *options, enum ending ending) {
    thread_group_handle group = group_with(options);
    thread_call_handle call;
    ending %= AWAITS_STOP;
    OK(thread_call_begin(&call, group, end_as_told, (void *)ending));
    collect(thread_call_end, call, ending);
    end_group(group);
}

static void finalizer(thread_options *options, enum ending ending) {
    thread_group_handle group = group_with(options);
    OK(thread_finalize(group, end_without_result, (void *)(uintptr_t)(ending % AWAITS_STOP)));
    end_group(group);
}

static way *const ways[] = {joined,
                            joined_plain,
                            joined_plain,
                            windows_awaited,
                            windows_unawaited,
                            resumed_and_awaited,
                            polled,
                            released,
                            auto_released,
                            detached_by_itself,
                            overflowed,
                            attached,
                            never_attached,
                            primary,
                            never_resumed,
                            pool_helper,
                            finalizer};
enum { WAYS = sizeof ways / sizeof *ways, LAP = WAYS * ENDINGS * SETUPS, WORKERS = 2, LOOKS = 10 };

static void leak(const char *what) {
    static char unused[256][128 << 10];
    static unsigned used;
    static void *volatile lost;
    if (strcmp(what, "heap") == 0)
        lost = malloc(1);
    if (strcmp(what, "descriptors") == 0)
        CHECK(dup(STDOUT_FILENO) >= 0);
    if (strcmp(what, "mappings") == 0)
        lost = mmap(NULL, 1, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (strcmp(what, "resident_kib") == 0)
        lost =
            memset(unused[__atomic_fetch_add(&used, 1, __ATOMIC_RELAXED) % 256], 1, sizeof *unused);
    (void)lost;
}

static long next_thread, last_thread;

static void *work(void *unused) {
    for (long n; (n = __atomic_fetch_add(&next_thread, 1, __ATOMIC_RELAXED)) < last_thread;) {
        thread_options options = setup(n / WAYS / ENDINGS);
        ways[n % WAYS](&options, n / WAYS % ENDINGS);
        if (script_args[1])
            leak(script_args[1]);
    }
    return unused;
}

/* Runs threads up to that number, lets the last ones be reclaimed, and looks at what is left. */
static usage run_until(long count) {
    next_thread = last_thread;
    last_thread = count;
    pthread_t workers[WORKERS];
    for (int i = 0; i < WORKERS; i++)
        OK(pthread_create(&workers[i], NULL, work, NULL));
    for (int i = 0; i < WORKERS; i++)
        OK(pthread_join(workers[i], NULL));
    await_counters(&(thread_stats){0});
    CHECK_EQ(owed, 0);
    OK(thread_trim());
    usage now = usage_now();
    printf("%9ld %13zu %11zu %9zu %12zu\n", count, now.resident_kib, now.heap, now.mappings,
           now.descriptors);
    OK(fflush(stdout));
    return now;
}

#define CHECK_FLAT(field, slack)                                                                   \
    (last.field <= first.field + (slack)                                                           \
         ? (void)0                                                                                 \
         : FAIL(#field " grew from %zu to %zu", first.field, last.field))

SCRIPT(soak) {
    long count = atol(script_args[0]);
    CHECK(script_args[1] || count >= LAP * LOOKS / 2);
    CHECK(newlocale(LC_ALL_MASK, "C.UTF-8", 0)); /* keeps its files loaded, which saves time */
    printf("%9s %13s %11s %9s %12s\n", "threads", "resident KiB", "heap bytes", "mappings",
           "descriptors");
    usage first = {0}, last;
    for (int look = 1; look <= LOOKS; look++) {
        last = run_until(count * look / LOOKS);
        if (look == 2) /* by now all that is made once has been made */
            first = last;
    }
    /* Go's heap swings by a few MiB between collections, and its tables take a mapping now and
     * then. */
    CHECK_FLAT(descriptors, 0);
    CHECK_FLAT(heap, 1024);
    CHECK_FLAT(mappings, 16);
    CHECK_FLAT(resident_kib, 8 << 10);
}
