/* Uses of the library in which each acquiring call fails in turn.
 *
 *   first USE N LASTING   the process's first use, with its nth call failing
 *   later USE             every fault, many times over, with a check for leaks
 *
 * Both print the name of each call that failed. */
#include <locale.h>
#include <poll.h>
#include <process.h>
#include <windows.h>

#include "inject.h"
#include "ways.h"

static void check_refusal(int code, const char *call) {
    if (!fault_made() || (code != ENOMEM && code != EAGAIN && code != EMFILE))
        FAIL("%s gave %s after a fault in %s", call, strerror(code), fault_made() ?: "nothing");
    const char *text = thread_last_error();
    CHECK(strcasestr(text, "memory") || strstr(text, "no block") || strstr(text, "open files"));
}

/* The call works around the fault. Or it is refused clearly, leaves `untouched` true, and works
 * when it is made again. */
#define TRY(call, untouched)                                                                       \
    do {                                                                                           \
        thread_sleep(-2); /* an error text of another kind */                                      \
        errno = EDOM;                                                                              \
        arm();                                                                                     \
        int code_ = (call);                                                                        \
        disarm();                                                                                  \
        CHECK_EQ(errno, EDOM);                                                                     \
        if (code_) {                                                                               \
            check_refusal(code_, #call);                                                           \
            CHECK(untouched);                                                                      \
            OK(call);                                                                              \
        }                                                                                          \
    } while (0)

static _Atomic int runs;

static void *run(void *arg) {
    runs++;
    return check_guard(arg);
}

static void run_hook(void *arg) {
    run(arg);
}

static int run_main(void *arg) {
    return run(arg) == arg ? 7 : 0;
}

static thread_options options;

static void create(void) {
    thread_handle thread;
    void *result;
    TRY(thread_create(&thread, &options, run, &runs), thread == 0 && runs == 0);
    TRY(thread_join(thread, &result), false);
    CHECK(result == &runs && runs == 1);
    TRY(thread_trim(), false);
}

/* After a create and a join, the next ones like them need not enter Go. */
static void create_again(void) {
    join(start(&options, return_arg, NULL));
    create();
}

static void *allocate_or_fail(void *context, size_t size, size_t alignment) {
    return must_fail("allocate") ? NULL
                                 : setup(OWN_STACK).allocator->allocate(context, size, alignment);
}

static void free_unfailing(void *context, void *block, size_t size) {
    UNFAILING(setup(OWN_STACK).allocator->free(context, block, size));
}

static void create_on_own_stack(void) {
    options.allocator = &(thread_stack_allocator){allocate_or_fail, free_unfailing, NULL};
    options.locale = "C.UTF-8";
    create();
}

static void create_with_every_option(void) {
    options.flags = THREAD_CATCH_OVERFLOW | THREAD_MEASURE_STACK | THREAD_SCRUB_STACK;
    options.locale = "C.UTF-8";
    options.name = "named";
    create();
}

static void *end_armed(void *exits) {
    arm();
    if (exits)
        thread_exit(exits);
    thread_fail("as planned");
}

static void end(void) {
    CHECK(join(start(&options, end_armed, &runs)) == &runs);
    disarm();
    CHECK_EQ(thread_join(start(&options, end_armed, NULL), NULL), EOWNERDEAD);
    disarm();
}

static int set_locale(int category, const char *name) {
    return crt_setlocale(category, name) ? 0 : ENOMEM;
}

static void *attach_here(void *unused) {
    thread_options named = THREAD_OPTIONS_INIT;
    named.name = "guest";
    named.locale = "C.UTF-8";
    TRY(thread_attach(&named), !thread_self() && MB_CUR_MAX == 1);
    TRY(set_locale(LC_CTYPE, "C"), MB_CUR_MAX > 1);
    TRY(thread_attach(&named), MB_CUR_MAX == 1);
    CHECK(MB_CUR_MAX > 1);
    owe(), owe();
    TRY(thread_at_exit(repay, NULL), true);
    TRY(thread_set_data(&runs, &runs, repay), !thread_get_data(&runs));
    TRY(thread_detach(), false);
    TRY(thread_detach(), false);
    CHECK(!thread_self() && MB_CUR_MAX == 1);
    return unused;
}

static void attach(void) {
    on_pthread(attach_here, NULL);
}

static void attach_again(void) {
    OK(thread_attach(NULL));
    OK(thread_detach());
    TRY(thread_attach(NULL), !thread_self());
    TRY(thread_detach(), false);
}

static unsigned run_windows(void *arg) {
    return run(arg) == arg ? 7 : 0;
}

static int begin_windows_thread(HANDLE *out) {
    int saved_errno = errno;
    if ((*out = (HANDLE)_beginthreadex(NULL, 0, run_windows, NULL, 0, NULL)))
        return 0;
    int code = errno == EACCES ? ENOMEM : errno;
    errno = saved_errno;
    return code;
}

static void *create_as_on_windows_here(void *unused) {
    HANDLE thread;
    DWORD code;
    TRY(begin_windows_thread(&thread), runs == 0);
    TRY(WaitForSingleObject(thread, INFINITE), false);
    CHECK(GetExitCodeThread(thread, &code) && code == 7 && CloseHandle(thread));
    return unused;
}

/* The last error is state, which only the thread's end frees. */
static void create_as_on_windows(void) {
    on_pthread(create_as_on_windows_here, NULL);
}

static void attach_main(void) {
    attach_here(NULL);
}

static void *use_state_here(void *unused) {
    arm();
    crt_srand(1);
    disarm();
    CHECK_EQ(crt_rand(), 41);
    TRY(set_locale(LC_ALL, "C.UTF-8"), MB_CUR_MAX == 1);
    CHECK_EQ(crt_rand(), 18467);
    return unused;
}

static void use_state(void) {
    on_pthread(use_state_here, NULL);
}

static void open_descriptors(void) {
    options.flags = THREAD_SUSPENDED;
    thread_handle thread = start(&options, run, NULL);
    struct pollfd fds[3] = {{.events = POLLIN}, {.events = POLLIN}, {.events = POLLIN}};
    TRY(thread_open_fd(thread, &fds[0].fd), fds[0].fd == -1);
    TRY(thread_open_fd(thread, &fds[1].fd), fds[1].fd == -1);
    TRY(thread_open_stop_fd(thread, &fds[2].fd), fds[2].fd == -1);
    CHECK_EQ(poll(fds, 3, 0), 0);
    OK(thread_resume(thread));
    join(thread);
    CHECK_EQ(poll(fds, 3, 0), 3);
    for (int i = 0; i < 3; i++)
        OK(close(fds[i].fd));
}

static void in_group(void (*use)(thread_group_handle)) {
    options.locale = "C.UTF-8";
    thread_group_options group_options = THREAD_GROUP_OPTIONS_INIT;
    group_options.defaults = &options;
    group_options.max_helpers = 1;
    group_options.grace_ms = 600000;
    thread_group_handle group;
    TRY(thread_group_create(&group, &group_options), group == 0);
    owe();
    TRY(thread_group_at_exit(group, repay, NULL), false);
    use(group);
    TRY(thread_group_shutdown(group, THREAD_FOREVER), false);
    TRY(thread_group_release(group), false);
    CHECK_EQ(runs, 1);
    TRY(thread_trim(), false);
}

static void run_primary(thread_group_handle group) {
    thread_options primary = THREAD_OPTIONS_INIT;
    primary.group = group;
    int code;
    TRY(thread_run_main(&code, &primary, run_main, NULL), runs == 0);
    CHECK_EQ(code, 7);
}

static void call(thread_group_handle group) {
    thread_call_handle handle;
    TRY(thread_call_begin(&handle, group, run, NULL), handle == 0 && stats().calls_pending == 0);
    TRY(thread_call_end(handle, NULL), false);
}

/* The pool has one place, so the wait needs a second helper. */
static void *call_and_wait(void *unused) {
    thread_call_handle handle;
    TRY(thread_call_begin(&handle, 0, run, NULL), false);
    TRY(thread_call_end(handle, NULL), runs == 0);
    return unused;
}

static void nest_calls(thread_group_handle group) {
    thread_call_handle handle;
    OK(thread_call_begin(&handle, group, call_and_wait, NULL));
    OK(thread_call_end(handle, NULL));
}

static sem_t next_is_queued;

static void exit_armed(void *unused) {
    await(&next_is_queued);
    arm();
    thread_exit(unused);
}

static void *exit_call_armed(void *unused) {
    exit_armed(unused);
    return unused;
}

/* With no helper to take over, a queued call fails and says why. It does not hang. */
static void lose_helper(thread_group_handle group) {
    thread_call_handle first, next;
    OK(thread_call_begin(&first, group, exit_call_armed, NULL));
    OK(thread_call_begin(&next, group, run, NULL));
    OK(sem_post(&next_is_queued));
    OK(thread_call_end(first, NULL));
    disarm();
    int code = thread_call_end(next, NULL);
    if (code) {
        REFUSED(code, EOWNERDEAD, "no helper could be started");
        CHECK(fault_made());
        call(group);
    }
}

static void finalize(thread_group_handle group) {
    TRY(thread_finalize(group, run_hook, NULL), stats().calls_pending == 0);
    TRY(thread_finalize_wait(group, THREAD_FOREVER), false);
}

/* A finalizer is never lost: whoever waits for it starts the helper. */
static void lose_finalizer(thread_group_handle group) {
    OK(thread_finalize(group, exit_armed, NULL));
    OK(thread_finalize(group, run_hook, NULL));
    OK(sem_post(&next_is_queued));
    EVENTUALLY(stats().calls_pending < 2);
    disarm();
}

static const struct use {
    const char *name;
    void (*alone)(void);
    void (*in_group)(thread_group_handle);
} * use, uses[] = {
#define ALONE(name)                                                                                \
    { #name, name, NULL }
#define IN_GROUP(name)                                                                             \
    { #name, NULL, name }
             ALONE(create),
             ALONE(create_again),
             ALONE(create_as_on_windows),
             ALONE(attach_again),
             ALONE(create_on_own_stack),
             ALONE(create_with_every_option),
             ALONE(end),
             ALONE(attach),
             ALONE(attach_main),
             ALONE(use_state),
             ALONE(open_descriptors),
             IN_GROUP(run_primary),
             IN_GROUP(call),
             IN_GROUP(nest_calls),
             IN_GROUP(lose_helper),
             IN_GROUP(finalize),
             IN_GROUP(lose_finalizer),
             {NULL, NULL, NULL},
};

static void prepare(void) {
    for (use = uses; strcmp(use->name, script_args[0]) != 0; use++)
        CHECK(use[1].name);
    OK(sem_init(&next_is_queued, 0, 0));
    CHECK(newlocale(LC_ALL_MASK, "C.UTF-8", 0)); /* keeps its files loaded, which saves time */
    watch_system_calls();
}

static bool use_with_fault(int nth, bool lasting) {
    options = (thread_options)THREAD_OPTIONS_INIT;
    options.stack_size = 64 << 10;
    runs = 0;
    plan_fault(nth, lasting);
    use->alone ? use->alone() : in_group(use->in_group);
    CHECK_EQ(owed, 0);
    OK(thread_trim());
    thread_stats now = stats();
    CHECK(now.threads_live + now.stacks_live + now.stacks_cached + now.groups_live +
              now.calls_pending ==
          0);
    return fault_made() && dprintf(STDOUT_FILENO, "%s\n", fault_made());
}

SCRIPT(first) {
    prepare();
    use_with_fault(atoi(script_args[1]), strcmp(script_args[2], "true") == 0);
}

static void use_with_each_fault(void) {
    for (int lasting = 0; lasting < 2; lasting++)
        for (int nth = 1; use_with_fault(nth, lasting); nth++) {
        }
}

SCRIPT(later) {
    prepare();
    check_no_leak_in(use_with_each_fault, 1);
}
