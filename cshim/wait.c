/* Blocking on a futex. */
#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "ts_thread.h"

enum { NANOSECONDS = 1000 * 1000 * 1000 };

int64_t ts_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * NANOSECONDS + now.tv_nsec;
}

bool ts_wait_while(uint32_t *word, uint32_t value, int64_t deadline) {
    struct timespec until = {deadline / NANOSECONDS, deadline % NANOSECONDS};
    while (__atomic_load_n(word, __ATOMIC_ACQUIRE) == value) {
        /* A bare system call is no cancellation point. Nothing is held across this one, so it is
         * safe to be cancelled anywhere in it. */
        int type;
        pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type);
        long failed =
            syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, value,
                    deadline == TS_NO_DEADLINE ? NULL : &until, NULL, FUTEX_BITSET_MATCH_ANY);
        pthread_setcanceltype(type, NULL);
        if (failed && errno == ETIMEDOUT)
            return false;
    }
    return true;
}

void ts_wake(uint32_t *word) {
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX);
}
