/* What happens around the start of the Go runtime, which runs between these two constructors. */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/resource.h>

#include "load.h"

static sigset_t host_mask;
static struct rlimit host_file_limit;
static int host_errno, host_cancel_state;
static sem_t go_started;

/* Go's threads inherit this mask. Otherwise they would take the signals that the host blocks
 * later, for a signalfd or sigwait. */
__attribute__((constructor(101))) static void before_go(void) {
    host_errno = errno;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &host_cancel_state);
    sem_init(&go_started, 0, 0);
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &host_mask);
    getrlimit(RLIMIT_NOFILE, &host_file_limit);
}

/* Go starts on a thread of its own. Wait for it, so that it changes nothing behind the back of a
 * host that is already running. */
__attribute__((constructor)) static void after_go(void) {
    while (sem_wait(&go_started) != 0) {
    }
    setrlimit(RLIMIT_NOFILE, &host_file_limit); /* Go raises the soft limit */
    pthread_sigmask(SIG_SETMASK, &host_mask, NULL);
    pthread_setcancelstate(host_cancel_state, NULL);
    errno = host_errno;
}

void ts_go_started(void) {
    sem_post(&go_started);
}
