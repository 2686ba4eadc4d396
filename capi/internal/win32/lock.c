/* Critical sections, SRW locks and condition variables. */
#include <time.h>

#include "futex.h"

/* A lock is one word, which is 0 while it is free. The last holder clears the waiters' bits, wakes
 * one writer and all readers, and never touches the word again. Losers set their bit anew. */
typedef uint32_t __attribute__((may_alias)) lock_word;
enum { WRITER = 1, WRITERS_WAIT = 2, READERS_WAIT = 4, READER = 8 };

static void sleep_on(lock_word *lock, uint32_t seen, uint32_t bit) {
    if (seen & bit || CHANGE(lock, &seen, seen | bit))
        futex_sleep(lock, seen | bit, NULL, bit);
}

static __attribute__((noinline)) void wake_waiters(lock_word *lock, uint32_t bits) {
    if (bits & WRITERS_WAIT)
        futex_wake(lock, 1, WRITERS_WAIT);
    if (bits & READERS_WAIT)
        futex_wake(lock, INT_MAX, READERS_WAIT);
}

static inline bool try_exclusive(lock_word *lock, uint32_t bits) {
    uint32_t seen = 0;
    if (!CHANGE(lock, &seen, bits))
        return false;
    note_acquired(lock);
    return true;
}

static __attribute__((noinline)) void wait_exclusive(lock_word *lock) {
    /* Only one writer was woken, so it must assume that others still sleep. */
    for (uint32_t seen; (seen = PEEK(lock)) != 0 || !try_exclusive(lock, WRITER | WRITERS_WAIT);)
        if (seen != 0)
            sleep_on(lock, seen, WRITERS_WAIT);
}

static inline void lock_exclusive(lock_word *lock) {
    if (!try_exclusive(lock, WRITER))
        wait_exclusive(lock);
}

static inline void unlock_exclusive(lock_word *lock) {
    note_releasing(lock);
    uint32_t seen = __atomic_exchange_n(lock, 0, __ATOMIC_RELEASE);
    if (seen != WRITER)
        wake_waiters(lock, seen);
}

static bool try_shared(lock_word *lock, uint32_t *seen) {
    for (*seen = PEEK(lock); !(*seen & (WRITER | WRITERS_WAIT));)
        if (CHANGE(lock, seen, *seen + READER)) {
            note_acquired(lock);
            return true;
        }
    return false;
}

static void lock_shared(lock_word *lock) {
    for (uint32_t seen; !try_shared(lock, &seen);)
        sleep_on(lock, seen, READERS_WAIT);
}

static void unlock_shared(lock_word *lock) {
    note_releasing(lock);
    uint32_t seen = PEEK(lock);
    while (!CHANGE(lock, &seen, seen < 2 * READER ? 0 : seen - READER)) {
    }
    if (seen < 2 * READER && seen != READER)
        wake_waiters(lock, seen);
}

void InitializeSRWLock(PSRWLOCK lock) {
    lock->Ptr = NULL;
}

void AcquireSRWLockExclusive(PSRWLOCK lock) {
    lock_exclusive((lock_word *)lock);
}

void AcquireSRWLockShared(PSRWLOCK lock) {
    lock_shared((lock_word *)lock);
}

BOOLEAN TryAcquireSRWLockExclusive(PSRWLOCK lock) {
    return try_exclusive((lock_word *)lock, WRITER);
}

BOOLEAN TryAcquireSRWLockShared(PSRWLOCK lock) {
    uint32_t seen;
    return try_shared((lock_word *)lock, &seen);
}

void ReleaseSRWLockExclusive(PSRWLOCK lock) {
    unlock_exclusive((lock_word *)lock);
}

void ReleaseSRWLockShared(PSRWLOCK lock) {
    unlock_shared((lock_word *)lock);
}

BOOL InitializeCriticalSectionEx(LPCRITICAL_SECTION section, DWORD spins, DWORD flags) {
    (void)flags;
    *section = (CRITICAL_SECTION){.SpinCount = spins};
    return TRUE;
}

BOOL InitializeCriticalSectionAndSpinCount(LPCRITICAL_SECTION section, DWORD spins) {
    return InitializeCriticalSectionEx(section, spins, 0);
}

void InitializeCriticalSection(LPCRITICAL_SECTION section) {
    InitializeCriticalSectionEx(section, 0, 0);
}

void DeleteCriticalSection(LPCRITICAL_SECTION section) {
    InitializeCriticalSectionEx(section, 0, 0);
}

DWORD SetCriticalSectionSpinCount(LPCRITICAL_SECTION section, DWORD spins) {
    return (DWORD)__atomic_exchange_n(&section->SpinCount, spins, __ATOMIC_RELAXED);
}

static inline BOOL enter(LPCRITICAL_SECTION section, bool waits) {
    lock_word *lock = (lock_word *)&section->LockCount;
    HANDLE self = (HANDLE)(uintptr_t)ts_win32_id();
    if (PEEK(&section->OwningThread) == self) {
        section->RecursionCount++;
        return TRUE;
    }
    if (waits)
        lock_exclusive(lock);
    else if (!try_exclusive(lock, WRITER))
        return FALSE;
    __atomic_store_n(&section->OwningThread, self, __ATOMIC_RELAXED);
    section->RecursionCount = 1;
    return TRUE;
}

static inline void leave_wholly(LPCRITICAL_SECTION section) {
    section->RecursionCount = 0;
    __atomic_store_n(&section->OwningThread, NULL, __ATOMIC_RELAXED);
    unlock_exclusive((lock_word *)&section->LockCount);
}

void EnterCriticalSection(LPCRITICAL_SECTION section) {
    enter(section, true);
}

BOOL TryEnterCriticalSection(LPCRITICAL_SECTION section) {
    return enter(section, false);
}

void LeaveCriticalSection(LPCRITICAL_SECTION section) {
    if (section->RecursionCount == 1)
        leave_wholly(section);
    else if (section->RecursionCount > 1)
        section->RecursionCount--;
}

/* A condition variable's low half counts wakes, and its high half is at least the number of
 * sleepers. Only wakers lower that, so a sleeper never touches a variable that has been freed since
 * its wake, and a timeout costs a later waker one needless system call. */
typedef uint64_t __attribute__((may_alias)) condition_word;
#define SLEEPER ((uint64_t)1 << 32)

static uint32_t enlist(PCONDITION_VARIABLE condition) {
    condition_word *word = (condition_word *)condition;
    uint64_t seen = PEEK(word);
    while (seen / SLEEPER < UINT32_MAX && !CHANGE(word, &seen, seen + SLEEPER)) {
    }
    return (uint32_t)seen;
}

static BOOL sleep_for(PCONDITION_VARIABLE condition, uint32_t wakes, DWORD ms) {
    const int64_t second = 1000 * 1000 * 1000;
    int64_t end = ms == INFINITE ? 0 : ts_now() + ms * (second / 1000);
    struct timespec until = {end / second, end % second};
    return futex_sleep(condition, wakes, end ? &until : NULL, ANYBODY) ||
           ts_win32_fail(ERROR_TIMEOUT);
}

static void wake(PCONDITION_VARIABLE condition, bool all) {
    condition_word *word = (condition_word *)condition;
    for (uint64_t seen = PEEK(word); seen >= SLEEPER;) {
        uint64_t sleepers = all ? 0 : seen / SLEEPER - 1;
        if (CHANGE(word, &seen, sleepers * SLEEPER + (uint32_t)(seen + 1))) {
            futex_wake(word, all ? INT_MAX : 1, ANYBODY);
            return;
        }
    }
}

void InitializeConditionVariable(PCONDITION_VARIABLE condition) {
    condition->Ptr = NULL;
}

BOOL SleepConditionVariableCS(PCONDITION_VARIABLE condition, PCRITICAL_SECTION section, DWORD ms) {
    uint32_t wakes = enlist(condition);
    LONG depth = section->RecursionCount;
    leave_wholly(section);
    BOOL woken = sleep_for(condition, wakes, ms);
    enter(section, true);
    section->RecursionCount = depth;
    return woken;
}

BOOL SleepConditionVariableSRW(PCONDITION_VARIABLE condition, PSRWLOCK lock, DWORD ms,
                               ULONG flags) {
    bool shared = flags & CONDITION_VARIABLE_LOCKMODE_SHARED;
    uint32_t wakes = enlist(condition);
    (shared ? unlock_shared : unlock_exclusive)((lock_word *)lock);
    BOOL woken = sleep_for(condition, wakes, ms);
    (shared ? lock_shared : lock_exclusive)((lock_word *)lock);
    return woken;
}

void WakeConditionVariable(PCONDITION_VARIABLE condition) {
    wake(condition, false);
}

void WakeAllConditionVariable(PCONDITION_VARIABLE condition) {
    wake(condition, true);
}
