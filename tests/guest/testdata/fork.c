/* Child processes. */
#include <locale.h>
#include <spawn.h>
#include <sys/wait.h>

#include "exercise.h"

static int exit_code_of(pid_t child) {
    int status;
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK(WIFEXITED(status));
    return WEXITSTATUS(status);
}

static void check_what_works_in_a_child(void) {
    crt_srand(1);
    CHECK_EQ(crt_rand(), 41);
    char text[] = "a b";
    CHECK_TEXT(crt_strtok(text, " "), "a");
    CHECK_TEXT(crt_setlocale(LC_ALL, "C"), "C");
    CHECK(crt_errno() == &errno && thread_stack_remaining() > 0 && !thread_stop_requested());
    OK(thread_sleep(0));

    thread_handle handle;
    thread_stats counters = THREAD_STATS_INIT;
    REFUSED(thread_create(&handle, NULL, return_arg, NULL), ENOTSUP, "forked child");
    CHECK_EQ(thread_attach(NULL), ENOTSUP);
    CHECK_EQ(thread_detach(), ENOTSUP);
    CHECK_EQ(thread_join(1, NULL), ENOTSUP);
    CHECK_EQ(thread_get_stats(&counters), ENOTSUP);
    CHECK_EQ(thread_call_begin(&handle, 0, return_arg, NULL), ENOTSUP);
    CHECK_EQ(thread_group_shutdown(0, THREAD_FOREVER), ENOTSUP);
}

enum ending { BY_EXIT, BY_THREAD_EXIT, BY_PTHREAD_EXIT, BY_RETURN, ENDINGS };

static void *fork_and_end(void *ending) {
    stats(); /* the thread is known to Go */
    pid_t child = fork();
    CHECK(child >= 0);
    if (child) {
        CHECK_EQ(exit_code_of(child), (uintptr_t)ending == BY_EXIT ? 7 : 0);
        return NULL;
    }
    check_what_works_in_a_child();
    switch ((uintptr_t)ending) {
    case BY_EXIT:
        exit(7);
    case BY_THREAD_EXIT:
        thread_exit(NULL);
    case BY_PTHREAD_EXIT:
        pthread_exit(NULL);
    }
    return NULL;
}

static void *attach_and_fork(void *ending) {
    OK(thread_attach(NULL));
    return fork_and_end(ending);
}

static void *keep_go_busy(void *unused) {
    while (!thread_stop_requested())
        on_pthread(exercise_and_return, NULL);
    return unused;
}

CASE(a_child_of_any_thread_works_without_go_and_ends_in_any_way) {
    thread_handle busy = start(NULL, keep_go_busy, NULL);
    for (uintptr_t i = 0; i < 8 * ENDINGS; i++) {
        void *ending = (void *)(i % ENDINGS);
        join(start(NULL, fork_and_end, ending));
        on_pthread(attach_and_fork, ending);
        if (i % ENDINGS != BY_RETURN)
            fork_and_end(ending);
    }
    OK(thread_request_stop(busy));
    join(busy);
}

CASE(a_child_of_a_call_ends_in_any_way) {
    for (uintptr_t ending = 0; ending < ENDINGS; ending++) {
        thread_call_handle call;
        OK(thread_call_begin(&call, 0, fork_and_end, (void *)ending));
        OK(thread_call_end(call, NULL));
    }
}

static void *run_programs(void *unused) {
    char *argv[] = {"sh", "-c", "exit 3", NULL}, line[8];
    pid_t child = fork();
    if (child == 0)
        _exit(execv("/bin/sh", argv));
    CHECK_EQ(exit_code_of(child), 3);
    if ((child = vfork()) == 0)
        _exit(execv("/bin/sh", argv));
    CHECK_EQ(exit_code_of(child), 3);
    OK(posix_spawn(&child, "/bin/sh", NULL, NULL, argv, environ));
    CHECK_EQ(exit_code_of(child), 3);
    CHECK_EQ(WEXITSTATUS(system("exit 4")), 4);
    FILE *pipe = popen("echo hi", "r");
    CHECK_TEXT(fgets(line, sizeof line, pipe), "hi\n");
    OK(pclose(pipe));
    exercise();
    return unused;
}

CASE(our_threads_can_run_programs) {
    thread_options smallest = THREAD_OPTIONS_INIT;
    smallest.stack_size = 1;
    join(start(&smallest, run_programs, NULL));
    thread_call_handle call;
    OK(thread_call_begin(&call, 0, run_programs, NULL));
    OK(thread_call_end(call, NULL));
}
