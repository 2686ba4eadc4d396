/* Critical sections, SRW locks, condition variables, InitOnce and Interlocked*. */
#include "show.h"

static CRITICAL_SECTION section;
static SRWLOCK lock = SRWLOCK_INIT;
static CONDITION_VARIABLE changed = CONDITION_VARIABLE_INIT;

static DWORD WINAPI tries_section(void *arg) {
    BOOL entered = TryEnterCriticalSection(arg);
    if (entered)
        LeaveCriticalSection(arg);
    return entered != 0;
}

static void sections(void) {
    SHOW(InitializeCriticalSectionEx(&section, 0, CRITICAL_SECTION_NO_DEBUG_INFO) != 0);
    SHOW(SetCriticalSectionSpinCount(&section, 100));
    EnterCriticalSection(&section);
    SHOW(TryEnterCriticalSection(&section) != 0);
    SHOW(section.RecursionCount);
    SHOW((DWORD)(UINT_PTR)section.OwningThread == GetCurrentThreadId());
    LeaveCriticalSection(&section);
    SHOW(on_thread(tries_section, &section));
    SHOW_ERROR(SleepConditionVariableCS(&changed, &section, 5));
    SHOW(section.RecursionCount);
    LeaveCriticalSection(&section);
    SHOW(on_thread(tries_section, &section));
    DeleteCriticalSection(&section);
}

static void slim_locks(void) {
    InitializeSRWLock(&lock);
    AcquireSRWLockShared(&lock);
    SHOW(TryAcquireSRWLockShared(&lock) != 0);
    ReleaseSRWLockShared(&lock);
    SHOW(TryAcquireSRWLockExclusive(&lock));
    SHOW_ERROR(SleepConditionVariableSRW(&changed, &lock, 1, CONDITION_VARIABLE_LOCKMODE_SHARED));
    ReleaseSRWLockShared(&lock);
    SHOW(TryAcquireSRWLockExclusive(&lock) != 0);
    SHOW_ERROR(SleepConditionVariableSRW(&changed, &lock, 0, 0));
    SHOW(TryAcquireSRWLockShared(&lock));
    ReleaseSRWLockExclusive(&lock);
}

enum { THREADS = 6, ROUNDS = 3000 };
static int under_section, left, right, inits;
static volatile LONG arrived, torn, atomic_total;
static INIT_ONCE once = INIT_ONCE_STATIC_INIT;

/* The first attempt fails, and so another thread makes a second. */
static BOOL CALLBACK initializes(PINIT_ONCE unused, PVOID parameter, PVOID *context) {
    UNREFERENCED_PARAMETER(unused);
    Sleep(5);
    *context = parameter;
    return ++inits == 2;
}

static DWORD WINAPI contends(void *arg) {
    void *context = NULL;
    BOOL initialized = InitOnceExecuteOnce(&once, initializes, arg, &context);
    AcquireSRWLockExclusive(&lock);
    if (++arrived == THREADS)
        WakeAllConditionVariable(&changed);
    while (arrived < THREADS)
        SleepConditionVariableSRW(&changed, &lock, INFINITE, 0);
    ReleaseSRWLockExclusive(&lock);

    for (int i = 0; i < ROUNDS; i++) {
        EnterCriticalSection(&section);
        int seen = under_section;
        if (i % 500 == 0)
            Sleep(1);
        under_section = seen + 1;
        LeaveCriticalSection(&section);

        AcquireSRWLockExclusive(&lock);
        left++;
        if (i % 500 == 1)
            Sleep(1);
        right++;
        ReleaseSRWLockExclusive(&lock);

        AcquireSRWLockShared(&lock);
        seen = left;
        if (i % 500 == 2)
            Sleep(1);
        InterlockedOr(&torn, seen != right);
        ReleaseSRWLockShared(&lock);
        InterlockedExchangeAdd(&atomic_total, 2);
    }
    return initialized && context == arg;
}

static void contention(void) {
    InitializeCriticalSectionAndSpinCount(&section, 4000);
    HANDLE threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        threads[i] = start(contends, &inits);
    DWORD initialized = 0;
    for (int i = 0; i < THREADS; i++)
        initialized += finish(threads[i]);
    printf("%d %d %d torn %d, %d; %u initialized in %d attempts\n", under_section, left, right,
           (int)torn, (int)atomic_total, (unsigned)initialized, inits);
    DeleteCriticalSection(&section);
}

static void begin_and_complete(void) {
    BOOL pending = -1;
    void *context = NULL;
    InitOnceInitialize(&once);
    SHOW_ERROR(InitOnceBeginInitialize(&once, INIT_ONCE_CHECK_ONLY, &pending, &context));
    SHOW_ERROR(InitOnceComplete(&once, 0, NULL));
    SHOW(InitOnceBeginInitialize(&once, 0, &pending, &context) && pending);
    SHOW_ERROR(InitOnceBeginInitialize(&once, INIT_ONCE_ASYNC, &pending, &context));
    SHOW_ERROR(InitOnceComplete(&once, 0, (void *)0x41));
    SHOW_ERROR(InitOnceComplete(&once, INIT_ONCE_INIT_FAILED, (void *)0x40));
    SHOW(InitOnceComplete(&once, INIT_ONCE_INIT_FAILED, NULL));
    SHOW(InitOnceBeginInitialize(&once, 0, &pending, &context) && pending);
    SHOW(InitOnceComplete(&once, 0, (void *)0x40));
    SHOW(InitOnceBeginInitialize(&once, INIT_ONCE_CHECK_ONLY, &pending, &context) && !pending);
    SHOW((UINT_PTR)context);

    InitOnceInitialize(&once);
    for (int i = 0; i < 2; i++)
        SHOW(InitOnceBeginInitialize(&once, INIT_ONCE_ASYNC, &pending, &context) && pending);
    SHOW_ERROR(InitOnceBeginInitialize(&once, 0, &pending, &context));
    SHOW_ERROR(InitOnceComplete(&once, 0, (void *)0x80));
    SHOW(InitOnceComplete(&once, INIT_ONCE_ASYNC, (void *)0x80));
    SHOW_ERROR(InitOnceComplete(&once, INIT_ONCE_ASYNC, (void *)0xc0));
    SHOW(InitOnceBeginInitialize(&once, 0, &pending, &context) && !pending);
    SHOW((UINT_PTR)context);
}

static void interlocked(void) {
    volatile LONG value = MAXLONG;
    SHOW(InterlockedIncrement(&value));
    SHOW(InterlockedDecrement(&value));
    SHOW(InterlockedExchange(&value, 12));
    SHOW(InterlockedAdd(&value, 2));
    SHOW(InterlockedAnd(&value, 7));
    SHOW(InterlockedXor(&value, 3));
    SHOW(InterlockedCompareExchange(&value, 1, 0));
    SHOW(InterlockedCompareExchange(&value, -1, 5));
    SHOW(value);
    volatile long plain = 0;
    SHOW(_InterlockedDecrement(&plain));
    SHOW(plain);
    volatile LONG64 wide = 0xffffffff;
    SHOW(InterlockedIncrement64(&wide));
    SHOW(InterlockedCompareExchange64(&wide, 1, 0x100000000));
    PVOID volatile pointer = NULL;
    SHOW(InterlockedCompareExchangePointer(&pointer, &inits, NULL) == NULL);
    SHOW(InterlockedExchangePointer(&pointer, NULL) == &inits);
    MemoryBarrier();
    YieldProcessor();
}

int main(void) {
    sections();
    slim_locks();
    contention();
    begin_and_complete();
    interlocked();
    return 0;
}
