/* No call changes the state of its caller or of the process. -DHOST_TLS=n adds static TLS. */
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <sys/resource.h>

#include "exercise.h"
#include "snapshot.h"

#ifdef HOST_TLS
__thread char host_tls[HOST_TLS];
#endif

static void check_unchanged(const char *call, const snapshot *before) {
    snapshot after;
    take_snapshot(&after);
    if (strcmp(before->text, after.text) != 0)
        FAIL("%s changed\n%s\nto\n%s", call, before->text, after.text);
}

#define KEEPS(check)                                                                               \
    do {                                                                                           \
        errno = EDOM;                                                                              \
        check;                                                                                     \
        check_unchanged(#check, before);                                                           \
    } while (0)

static void spoil_errno(void *unused) {
    (void)unused;
    errno = ERANGE;
}

static int return_zero(void *unused) {
    return unused != NULL;
}

static void call_on_threads(const snapshot *before) {
    thread_options options = with_flags(THREAD_SUSPENDED);
    thread_handle thread;
    int fd;
    KEEPS(thread = start(&options, return_arg, NULL));
    KEEPS(CHECK_EQ(thread_wait(thread, 1), ETIMEDOUT));
    KEEPS(OK(thread_open_fd(thread, &fd)); OK(thread_resume(thread)); join(thread); close(fd));
    KEEPS(thread = start(&options, return_arg, NULL));
    KEEPS(info_of(thread));
    KEEPS(OK(thread_set_background(thread, true)));
    KEEPS(OK(thread_signal(thread, SIGWINCH)));
    KEEPS(OK(thread_request_stop(thread)));
    KEEPS(OK(thread_resume(thread)));
    KEEPS(OK(thread_wait(thread, THREAD_FOREVER)));
    KEEPS(OK(thread_release(thread)));
    KEEPS(CHECK_EQ(thread_join(thread, NULL), ESRCH));
    options.locale = "no such locale";
    KEEPS(CHECK_EQ(thread_create(&thread, &options, return_arg, NULL), EINVAL));
}

static void call_on_groups(const snapshot *before) {
    thread_options options = THREAD_OPTIONS_INIT;
    options.name = "visitor";
    options.locale = "C.UTF-8";
    int code;
    KEEPS(OK(thread_group_create(&options.group, NULL)));
    KEEPS(OK(thread_attach(&options)); OK(thread_detach()));
    KEEPS(OK(thread_finalize(options.group, spoil_errno, NULL)));
    KEEPS(OK(thread_finalize_wait(options.group, THREAD_FOREVER)));
    KEEPS(OK(thread_group_at_exit(options.group, spoil_errno, NULL)));
    KEEPS(OK(thread_run_main(&code, &options, return_zero, NULL)));
    KEEPS(OK(thread_group_release(options.group)));
    KEEPS(exercise());
}

static void *call_everything(void *unused) {
    snapshot first, *before = &first;
    errno = EDOM;
    take_snapshot(before);
    KEEPS(stats());
    call_on_threads(before);
    call_on_groups(before);
    for (int i = 0; i < 10; i++) { /* a repeated call takes a shorter way */
        thread_handle thread;
        KEEPS(thread = start(NULL, return_arg, NULL));
        KEEPS(join(thread));
        KEEPS(OK(thread_attach(NULL)));
        KEEPS(OK(thread_detach()));
    }
    KEEPS(OK(thread_sleep(1)));
    KEEPS(OK(thread_trim()));
    KEEPS(CHECK_EQ(thread_dump(-1), EBADF));
    KEEPS(CHECK(thread_stack_remaining() > 0));
    KEEPS(crt_srand((unsigned)crt_rand()));
    KEEPS(CHECK(!crt_setlocale(LC_ALL, "no such locale")));
    return unused;
}

/* The first thread brings the handler that reports overflows. Only SIGSEGV may change for it. */
static void prepare(void) {
    make_state_odd();
    leave_signals_pending();
    snapshot odd, *before = &odd;
    struct sigaction hosts, ours;
    sigaction(SIGSEGV, NULL, &hosts);
    sigaction(SIGSEGV, &hosts, NULL); /* glibc adds a flag when it sets an action */
    take_snapshot(before);
    KEEPS(exercise(); sigaction(SIGSEGV, &hosts, &ours));
    sigaction(SIGSEGV, &ours, NULL);
}

CASE(no_call_changes_the_main_threads_state) {
    prepare();
    call_everything(NULL);
}

CASE(no_call_changes_a_pthreads_state) {
    prepare();
    on_pthread(call_everything, NULL);
}

static void *call_uncancellable(void *unused) {
    OK(pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL));
    OK(pthread_cancel(pthread_self()));
    return call_everything(unused);
}

CASE(no_call_changes_the_state_of_our_thread_with_a_cancellation_pending) {
    prepare();
    join(start(NULL, call_uncancellable, NULL));
}

static void *call_what_is_no_cancellation_point(void *reached) {
    OK(pthread_cancel(pthread_self()));
    thread_options options = with_flags(THREAD_AUTO_RELEASE);
    options.locale = "C.UTF-8";
    OK(thread_create(NULL, &options, return_arg, NULL));
    OK(thread_attach(NULL));
    CHECK_EQ(thread_dump(-1), EBADF);
    CHECK(crt_setlocale(LC_ALL, "C.UTF-8"));
    OK(thread_detach());
    OK(thread_trim());
    *(bool *)reached = true;
    pthread_testcancel();
    return NULL;
}

CASE(a_cancellation_stays_pending_until_a_cancellation_point) {
    bool reached = false;
    CHECK(on_pthread(call_what_is_no_cancellation_point, &reached) == PTHREAD_CANCELED);
    CHECK(reached);
}

static int count_descriptors_that_exec_keeps(void) {
    int count = 0;
    for (int fd = 0; fd < 100; fd++)
        count += fcntl(fd, F_GETFD) == 0;
    return count;
}

CASE(our_descriptors_are_close_on_exec) {
    int before = count_descriptors_that_exec_keeps(), ended, stopped;
    thread_options options = with_flags(THREAD_SUSPENDED);
    thread_handle thread = start(&options, return_arg, NULL);
    OK(thread_open_fd(thread, &ended));
    OK(thread_open_stop_fd(thread, &stopped));
    CHECK_EQ(count_descriptors_that_exec_keeps(), before);
}

CASE(the_library_keeps_no_descriptor_so_the_host_may_close_them_all) {
    closefrom(3);
    size_t before = usage_now().descriptors;
    exercise();
    make_go_collect();
    CHECK_EQ(usage_now().descriptors, before);
    closefrom(3);
    make_go_collect();
    exercise();
}

CASE(the_main_threads_stack_is_known_without_proc) {
    pthread_attr_t attr;
    char *low;
    size_t size;
    OK(pthread_getattr_np(pthread_self(), &attr));
    OK(pthread_attr_getstack(&attr, (void **)&low, &size));
    OK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}));
    size_t remaining = thread_stack_remaining(), real = (size_t)((char *)&attr - low);
    CHECK(remaining <= real && remaining > (real < 8 << 20 ? real : 8 << 20) / 2);
}

SCRIPT(works) {
    exercise();
    make_go_collect();
}
