/* Scripts that take the name of a shortage; see shortage.c. */
#include <locale.h>
#include <sys/mman.h>

#include "shortage.h"
#include "ways.h"

static const shortage *lack;

static void begin(size_t room) {
    lack = shortage_named(script_args[0]);
    lack->begin(room);
}

static thread_options small(uint32_t flags) {
    thread_options options = with_flags(flags);
    options.stack_size = 64 << 10;
    if (strcmp(script_args[0], "mappings") == 0)
        options.guard_size = 4 << 20; /* too large for a guard region, which takes no mapping */
    return options;
}

/* Without memory, the library's first thread fails as pthread_create does, and any error's text may
 * be the one that needs none. */
static void check_refused(int code) {
    const char *text = thread_last_error();
    if (code == EAGAIN && lack->code == ENOMEM)
        CHECK(strstr(text, "own thread") || strstr(text, "no more threads or memory") ||
              strstr(text, "out of memory"));
    else
        CHECK(code == lack->code &&
              (!code || strstr(text, lack->words) || strstr(text, "out of memory")));
}

static int main_function(void *unused) {
    return check_guard(unused) != NULL;
}

static void hook(void *unused) {
    check_guard(unused);
}

/* Starts a thread in each way, and hands each status to `judge`. */
static void start_in_every_way(void (*judge)(int)) {
    thread_options options = small(0);
    thread_group_options group_options = THREAD_GROUP_OPTIONS_INIT;
    group_options.defaults = &options;
    group_options.grace_ms = 600000;
    thread_group_handle group;
    OK(thread_group_create(&group, &group_options));

    thread_handle handle;
    int code, exit_code;
    judge(code = thread_create(&handle, &options, check_guard, NULL));
    CHECK_EQ(code ? (int)handle : thread_join(handle, NULL), 0);
    judge(thread_run_main(&exit_code, &options, main_function, NULL));
    judge(code = thread_call_begin(&handle, group, check_guard, NULL));
    CHECK_EQ(code ? (int)handle : thread_call_end(handle, NULL), 0);
    judge(thread_finalize(group, hook, NULL));
    OK(thread_group_shutdown(group, THREAD_FOREVER));
    OK(thread_group_release(group));
}

static void check_started(int code) {
    OK(code);
}

static void recover(void) {
    lack->end();
    start_in_every_way(check_started);
    await_counters(&(thread_stats){0});
    OK(thread_trim());
    CHECK_EQ(stats().stacks_cached, 0);
}

SCRIPT(from_the_first_call_on) {
    begin(0);
    start_in_every_way(check_refused);
    int code = thread_attach(NULL);
    CHECK(code == ENOMEM || (code == 0 && thread_detach() == 0));
    recover();
}

SCRIPT(small_threads_need_little_room) {
    begin(4);
    start_in_every_way(check_started);
    recover();
}

enum { ROOM = 8, MOST = 1000 };

static void start_until_refused(void) {
    begin(ROOM);
    thread_options options = small(THREAD_SUSPENDED);
    static thread_handle threads[MOST];
    int count = 0, code;
    while (!(code = thread_create(&threads[count], &options, check_guard, NULL)))
        CHECK(++count < MOST);
    check_refused(code);
    CHECK(count > 0 || lack->code == EAGAIN); /* other processes of the user count too */
    CHECK_EQ(stats().stacks_live, count);
    if (lack->code == EAGAIN) { /* a thread of the last round may still leave, and make room */
        lack->end();
        begin(0);
    }
    start_in_every_way(check_refused);
    while (count-- > 0) {
        OK(thread_resume(threads[count]));
        join(threads[count]);
    }
    recover();
}

SCRIPT(while_threads_run) {
    join(start(NULL, return_arg, NULL));
    OK(thread_trim());
    check_no_leak_in(start_until_refused, 1);
}

/* A cached stack of another size must not stand in the way. */
SCRIPT(the_cache_gives_way) {
    thread_options large = small(0), other = small(0);
    large.stack_size = 1 << 20;
    join(start(NULL, return_arg, NULL));
    OK(thread_trim());
    begin(4);
    join(start(&large, check_guard, NULL));
    other.stack_size = 900 << 10;
    join(start(&other, check_guard, NULL));
    recover();
}

/* ---- Go's runtime ---- */

enum { CALLERS = 24 };
static pthread_barrier_t together;

/* Named groups take Go's memory and nothing else, and failed calls make garbage. */
static void *keep_go_busy(void *unused) {
    long count = atol(script_args[1]) / CALLERS;
    thread_group_handle groups[count];
    thread_group_options options = THREAD_GROUP_OPTIONS_INIT;
    char name[256] = "";
    options.name = memset(name, 'n', sizeof name - 1);
    pthread_barrier_wait(&together);
    for (long i = 0; i < count; i++)
        OK(thread_group_create(&groups[i], &options));
    pthread_barrier_wait(&together);
    for (long i = 0; i < count; i++) {
        OK(thread_group_release(groups[i]));
        CHECK_EQ(thread_group_release(groups[i]), ESRCH);
    }
    pthread_barrier_wait(&together);
    pthread_barrier_wait(&together); /* to end now would ease the shortage */
    return unused;
}

/* SHORTAGE GROUPS: threads enter Go for the first time, its heap grows, and it collects. */
SCRIPT(go_keeps_working) {
    pthread_t callers[CALLERS];
    OK(pthread_barrier_init(&together, NULL, CALLERS + 1));
    for (int i = 0; i < CALLERS; i++)
        OK(pthread_create(&callers[i], NULL, keep_go_busy, NULL));
    begin(0);
    for (int i = 0; i < 3; i++)
        pthread_barrier_wait(&together);
    recover();
    pthread_barrier_wait(&together);
    for (int i = 0; i < CALLERS; i++)
        OK(pthread_join(callers[i], NULL));
}

/* Threads that were started in time can still end in every way. */
SCRIPT(threads_can_end) {
    static const enum ending endings[] = {THREAD_EXITS, PTHREAD_EXITS, IS_CANCELLED, FAILS};
    thread_handle threads[4];
    thread_options options = small(THREAD_SUSPENDED);
    for (int i = 0; i < 4; i++)
        threads[i] = start(&options, end_at_once, (void *)endings[i]);
    begin(0);
    for (int i = 0; i < 4; i++) {
        OK(thread_resume(threads[i]));
        void *result;
        int code = thread_join(threads[i], &result);
        if (endings[i] == FAILS) /* there may be no memory for the text */
            CHECK_EQ(code, EOWNERDEAD);
        else
            check_ending(endings[i], code, result);
    }
    recover();
}

/* ---- Descriptors ---- */

static void open_until_refused(void) {
    thread_options options = with_flags(THREAD_SUSPENDED);
    thread_handle thread = start(&options, check_guard, NULL);
    for (size_t room = 0; room < 4; room++) {
        begin(room);
        int fds[4], count = 0, code;
        while (!(code = (count % 2 ? thread_open_stop_fd : thread_open_fd)(thread, &fds[count])))
            CHECK(++count < 4);
        REFUSED(code, EMFILE, "too many open files");
        CHECK_EQ(fds[count], -1);
        OK(thread_dump(STDOUT_FILENO));
        while (count-- > 0)
            OK(close(fds[count]));
        lack->end();
    }
    OK(thread_resume(thread));
    join(thread);
}

SCRIPT(opening_descriptors) {
    check_no_leak_in(open_until_refused, 2);
}

/* glibc would remember a locale whose files it could not load as missing, for good. */
SCRIPT(a_locale_is_not_lost) {
    thread_options options = THREAD_OPTIONS_INIT;
    options.locale = "C.UTF-8";
    OK(thread_attach(NULL));
    begin(0);
    int code = thread_attach(&options);
    CHECK(code == ENOMEM || code == EMFILE);
    CHECK(!crt_setlocale(LC_ALL, options.locale) && !strstr(thread_last_error(), "not installed"));
    CHECK(crt_setlocale(LC_ALL, "C"));
    lack->end();
    CHECK(crt_setlocale(LC_ALL, options.locale));
}

/* ---- All memory locked, with no limit in the way ---- */

static void locked_round(void) {
    for (unsigned i = 1; i < SETUPS; i++) {
        thread_options options = setup(i);
        options.stack_size = 64 << 10;
        join(start(&options, check_guard, NULL));
    }
}

SCRIPT(under_mlockall) {
    locked_round(); /* so that the cache has stacks from before */
    if (mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT) != 0) {
        puts("not allowed");
        return;
    }
    check_no_leak_in(locked_round, 2);
    OK(mlockall(MCL_CURRENT | MCL_FUTURE));
    check_no_leak_in(locked_round, 2);
}
