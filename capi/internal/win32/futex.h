/* What the locks are built on. Unlike ts_wait_while, nothing here is a cancellation point. */
#ifndef TS_WIN32_FUTEX_H
#define TS_WIN32_FUTEX_H

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "win32.h"

/* A pointer-sized lock's futex is its low half. */
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the low half comes first");

#define ANYBODY FUTEX_BITSET_MATCH_ANY

static inline bool futex_in_time(void *word, int operation, uint32_t value,
                                 const struct timespec *until, uint32_t who) {
    int saved_errno = errno;
    bool late =
        syscall(SYS_futex, word, operation, value, until, NULL, who) < 0 && errno == ETIMEDOUT;
    errno = saved_errno;
    return !late;
}

/* Sleeps once, if the word has that value. False if the time, unless NULL, has come. */
static inline bool futex_sleep(void *word, uint32_t value, const struct timespec *until,
                               uint32_t who) {
    return futex_in_time(word, FUTEX_WAIT_BITSET_PRIVATE, value, until, who);
}

/* Reads no memory, so the word's owner may have freed it by now. */
static inline void futex_wake(void *word, int count, uint32_t who) {
    futex_in_time(word, FUTEX_WAKE_BITSET_PRIVATE, (uint32_t)count, NULL, who);
}

#define PEEK(word) __atomic_load_n(word, __ATOMIC_RELAXED)
/* Stores `next` if the word is still *seen, and otherwise updates *seen. */
#define CHANGE(word, seen, next)                                                                   \
    __atomic_compare_exchange_n(word, seen, next, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)

/* ThreadSanitizer does not see this library's atomics, so it is told what they order. */
__attribute__((weak, visibility("default"))) void __tsan_acquire(void *address);
__attribute__((weak, visibility("default"))) void __tsan_release(void *address);

static inline void note_acquired(void *lock) {
    if (__builtin_expect(__tsan_acquire != NULL, 0))
        __tsan_acquire(lock);
}

static inline void note_releasing(void *lock) {
    if (__builtin_expect(__tsan_release != NULL, 0))
        __tsan_release(lock);
}

#endif
