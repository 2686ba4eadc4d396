/* A launcher in the manner of `mono` or `java`: it runs a program's main as a primary thread and
 * exits by the rules in docs/shutdown.md. A first Ctrl-C asks the program to stop; a second exits.
 *
 *   cc launcher.c -o launcher -lthreadshim
 *   cc -shared -fPIC program.c -o program.so -lthreadshim
 *   ./launcher ./program.so return */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <threadshim.h>

static struct {
    int (*main)(int argc, char **argv);
    int argc;
    char **argv;
    thread_group_handle group;
} program;

static sigset_t interrupts;

static int run_program(void *unused) {
    (void)unused;
    return program.main(program.argc, program.argv);
}

/* This thread is in the default group, so the program's shutdown does not concern it. */
static void *watch_interrupts(void *unused) {
    int number;
    sigwait(&interrupts, &number);
    thread_group_request_stop(program.group);
    sigwait(&interrupts, &number);
    thread_request_exit(program.group, 128 + number);
    return unused;
}

static int cannot_start(const char *why) {
    fprintf(stderr, "launcher: %s\n", why);
    return 127;
}

int main(int argc, char **argv) {
    if (argc < 2)
        return cannot_start("usage: launcher ./PROGRAM.so [ARGUMENT...]");
    sigemptyset(&interrupts);
    sigaddset(&interrupts, SIGINT);
    sigaddset(&interrupts, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &interrupts, NULL); /* every new thread inherits this */

    void *library = dlopen(argv[1], RTLD_NOW);
    if (!library || !(program.main = dlsym(library, "program_main")))
        return cannot_start(dlerror());
    program.argc = argc - 1;
    program.argv = argv + 1;

    thread_group_options policy = THREAD_GROUP_OPTIONS_INIT;
    policy.name = "program";
    thread_options watcher = THREAD_OPTIONS_INIT;
    watcher.flags = THREAD_AUTO_RELEASE | THREAD_BACKGROUND;
    if (thread_group_create(&program.group, &policy) != 0 ||
        thread_create(NULL, &watcher, watch_interrupts, NULL) != 0)
        return cannot_start(thread_last_error());

    thread_options primary = THREAD_OPTIONS_INIT;
    primary.name = "main";
    primary.group = program.group;
    primary.stack_size = 64 << 20; /* whatever `ulimit -s` says */
    int code;
    if (thread_run_main(&code, &primary, run_program, NULL) != 0)
        return cannot_start(thread_last_error());
    return code;
}
