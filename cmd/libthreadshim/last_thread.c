/* Ending the process after its main thread has called pthread_exit.
 *
 * glibc calls exit when the last thread ends, but the library's own threads never do. They block
 * every signal, too, so that only SIGKILL would end what is left. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ts_thread.h"

enum { LOOK_EVERY_US = 50 * 1000 };

static pthread_t main_thread;
static unsigned go_threads = 1; /* the first does not come through the function below */

int __real__cgo_try_pthread_create(pthread_t *id, const pthread_attr_t *attr, thread_fn fn,
                                   void *arg);

int __wrap__cgo_try_pthread_create(pthread_t *id, const pthread_attr_t *attr, thread_fn fn,
                                   void *arg) {
    int code = __real__cgo_try_pthread_create(id, attr, fn, arg);
    __atomic_add_fetch(&go_threads, code == 0, __ATOMIC_SEQ_CST);
    return code;
}

/* Ours only grow in number and are counted first, so none of the host's can pass for one. */
static bool only_ours_are_left(void) {
    /* The folder's links are its own two and one a thread: the dead main one, this one, and more.
     */
    unsigned links = 2 + 2 + __atomic_load_n(&go_threads, __ATOMIC_SEQ_CST) +
                     (__atomic_load_n(&ts_reaper.bell, __ATOMIC_SEQ_CST) != NULL);
    struct stat tasks;
    return ts_tid_of(main_thread) == 0 && stat("/proc/self/task", &tasks) == 0 &&
           tasks.st_nlink == links;
}

static void *exit_after_the_host(void *main_mask) {
    while (!only_ours_are_left())
        usleep(LOOK_EVERY_US);
    ts_mask_signals(SIG_SETMASK, (uintptr_t)main_mask); /* for the exit handlers */
    exit(0);
}

static void at_main_threads_end(void *unused) {
    (void)unused;
    pthread_t id;
    uint64_t mask = ts_mask_signals(SIG_BLOCK, TS_HOST_SIGNALS);
    if (!ts_forked && pthread_create(&id, NULL, exit_after_the_host, (void *)mask) == 0)
        pthread_detach(id);
    ts_mask_signals(SIG_SETMASK, mask);
}

/* Only the main thread itself can set its value of a key. */
__attribute__((constructor(102))) static void watch_main_thread(void) {
    pthread_key_t key;
    main_thread = pthread_self();
    if (gettid() == getpid() && pthread_key_create(&key, at_main_threads_end) == 0)
        pthread_setspecific(key, &main_thread);
}
