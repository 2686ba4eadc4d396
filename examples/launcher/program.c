/* A program for launcher.c, which ends in the way that its argument names. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <threadshim.h>
#include <unistd.h>

static thread_handle primary;

static void say(void *line) {
    puts(line);
}

static void *outlive_main(void *unused) {
    thread_wait(primary, THREAD_FOREVER);
    say("worker");
    return unused;
}

static void *request_exit(void *unused) {
    thread_request_exit(0, 4);
    return unused;
}

static void *give_up(void *unused) {
    (void)unused;
    thread_fail("the worker gave up");
}

static void start_worker(thread_fn fn) {
    thread_options options = THREAD_OPTIONS_INIT;
    options.name = "worker";
    options.flags = THREAD_AUTO_RELEASE;
    if (thread_create(NULL, &options, fn, NULL) != 0)
        thread_fail(thread_last_error());
}

/* Presses Ctrl-C, and waits for the stop request that the launcher makes of it. */
static void interrupt(void) {
    kill(getpid(), SIGINT);
    thread_sleep(THREAD_FOREVER);
}

int program_main(int argc, char **argv) {
    static const char *const ways[] = {"return",      "exit",      "fail",
                                       "fail-worker", "interrupt", "hang"};
    enum { RETURN, EXIT, FAIL, FAIL_WORKER, INTERRUPT, HANG, UNKNOWN };
    int way = RETURN;
    while (way < UNKNOWN && (argc != 2 || strcmp(argv[1], ways[way]) != 0))
        way++;
    if (way == UNKNOWN) {
        fputs("usage: program.so return|exit|fail|fail-worker|interrupt|hang\n", stderr);
        return 2;
    }

    primary = thread_self();
    thread_group_at_exit(0, say, "hook");
    say("main");
    switch (way) {
    case RETURN: /* the worker is waited for, and the code is 3 */
        start_worker(outlive_main);
        break;
    case EXIT: /* nobody is waited for, and the code is 4 */
        start_worker(request_exit);
        for (;;)
            pause();
    case FAIL: /* a report, and the code is 1 */
        thread_fail("the program gave up");
    case FAIL_WORKER: /* a report, and the program goes on */
        start_worker(give_up);
        break;
    case INTERRUPT: /* the program heeds the first Ctrl-C */
        interrupt();
        say("stopped");
        break;
    case HANG: /* it takes a second one, and the code is 130 */
        interrupt();
        interrupt();
        for (;;)
            pause();
    }
    return 3;
}
