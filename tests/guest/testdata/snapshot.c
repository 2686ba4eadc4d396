#include "snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

static void do_nothing(int signal) {
    (void)signal;
}

void make_state_odd(void) {
    const int handled[] = {SIGURG, SIGBUS, SIGFPE, SIGTERM, SIGPROF};
    for (size_t i = 0; i < sizeof handled / sizeof *handled; i++)
        sigaction(handled[i], &(struct sigaction){.sa_handler = do_nothing}, NULL);
    signal(SIGPIPE, SIG_IGN);

    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = 100;
    setrlimit(RLIMIT_NOFILE, &files);
    errno = EDOM;
}

void leave_signals_pending(void) {
    const int pending[] = {SIGCHLD, SIGPROF, SIGURG, SIGSTKFLT, SIGRTMIN, SIGUSR2};
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGTRAP);
    for (size_t i = 0; i < sizeof pending / sizeof *pending; i++) {
        sigaddset(&mask, pending[i]);
        pthread_sigmask(SIG_SETMASK, &mask, NULL);
        kill(getpid(), pending[i]);
    }
}

static unsigned long long bits(const sigset_t *set) {
    uint64_t first;
    memcpy(&first, set, sizeof first);
    return first;
}

static void describe_signals(FILE *out) {
    sigset_t set;
    pthread_sigmask(SIG_BLOCK, NULL, &set);
    fprintf(out, "blocked %llx\n", bits(&set));
    sigpending(&set);
    fprintf(out, "pending %llx\n", bits(&set));
    struct sigaction action;
    for (int signal = 1; signal < NSIG; signal++)
        if (sigaction(signal, NULL, &action) == 0)
            fprintf(out, "signal %d: %p flags %x mask %llx\n", signal, (void *)action.sa_handler,
                    action.sa_flags, bits(&action.sa_mask));
}

static void describe_thread(FILE *out) {
    int state, type;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &type);
    pthread_setcanceltype(type, NULL);
    pthread_setcancelstate(state, NULL);
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    fprintf(out, "cancel state %d type %d\nname %s\nlocale %p\n", state, type, name,
            (void *)uselocale(0));
}

static void describe_files(FILE *out) {
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    fprintf(out, "file limit %lu of %lu\n", files.rlim_cur, files.rlim_max);
    for (int fd = 0; fd < 100; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            fprintf(out, "descriptor %d flags %x\n", fd, fcntl(fd, F_GETFL));
}

void take_snapshot(snapshot *snapshot) {
    int saved_errno = errno;
    FILE *out = fmemopen(snapshot->text, sizeof snapshot->text, "w");
    fprintf(out, "errno %d\n", saved_errno);
    describe_signals(out);
    describe_thread(out);
    describe_files(out);
    fclose(out);
    errno = saved_errno;
}
