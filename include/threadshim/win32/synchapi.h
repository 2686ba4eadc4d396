/* Waits, waitable objects and locks. windows.h has the rules that all these functions follow. */
#ifndef THREADSHIM_WIN32_SYNCHAPI_H
#define THREADSHIM_WIN32_SYNCHAPI_H

#include "winerror.h"

#define INFINITE 0xffffffffu
#define MAXIMUM_WAIT_OBJECTS 64
#define WAIT_OBJECT_0 0u
#define WAIT_ABANDONED_0 0x80u
#define WAIT_ABANDONED WAIT_ABANDONED_0
#define WAIT_IO_COMPLETION 0xc0u
#define WAIT_FAILED 0xffffffffu

THREADSHIM_BEGIN

/* ---- Waits ---------------------------------------------------------------------------------- */

/* Waits until the object is signalled, and takes it. Waiters are served in the order in which they
 * came. A thread is signalled once it has ended, as for thread_wait. Gives WAIT_OBJECT_0,
 * WAIT_ABANDONED, WAIT_TIMEOUT or WAIT_FAILED. Cancellation point: a cancelled wait takes nothing.
 *
 * ERROR_POSSIBLE_DEADLOCK  an INFINITE wait for the caller, or for a thread that so waits for it */
DWORD WaitForSingleObject(HANDLE object, DWORD ms) THREADSHIM_EXPORT(WaitForSingleObject);

/* Takes the signalled object with the lowest index, and adds that index to the result. With `all`,
 * it takes nothing until it can take every one at once. Cancellation point.
 *
 * ERROR_INVALID_PARAMETER  no handles, over 64, or with `all` an object that comes twice */
DWORD WaitForMultipleObjects(DWORD count, const HANDLE *objects, BOOL all, DWORD ms)
    THREADSHIM_EXPORT(WaitForMultipleObjects);

/* Sleeps for that long, whatever signals arrive. 0 yields. Cancellation point. */
void Sleep(DWORD ms) THREADSHIM_EXPORT(Sleep);

/* No APC can be queued, so an alertable wait is a plain one. */
static __inline__ DWORD WaitForSingleObjectEx(HANDLE object, DWORD ms, BOOL alertable) {
    UNREFERENCED_PARAMETER(alertable);
    return WaitForSingleObject(object, ms);
}

static __inline__ DWORD WaitForMultipleObjectsEx(DWORD count, const HANDLE *objects, BOOL all,
                                                 DWORD ms, BOOL alertable) {
    UNREFERENCED_PARAMETER(alertable);
    return WaitForMultipleObjects(count, objects, all, ms);
}

static __inline__ DWORD SleepEx(DWORD ms, BOOL alertable) {
    UNREFERENCED_PARAMETER(alertable);
    Sleep(ms);
    return 0;
}

/* ---- Events, mutexes and semaphores ------------------------------------------------------------
 *
 * Each Create function returns a handle that the caller closes, and clears the last error.
 *
 * ERROR_NOT_SUPPORTED  the name is neither NULL nor empty, which would share the object */

/* An event stays set until ResetEvent or, unless it is manual, until one wait has taken it. */
HANDLE CreateEventA(LPSECURITY_ATTRIBUTES security, BOOL manual, BOOL set, LPCSTR name)
    THREADSHIM_EXPORT(CreateEventA);
HANDLE CreateEventW(LPSECURITY_ATTRIBUTES security, BOOL manual, BOOL set, LPCWSTR name)
    THREADSHIM_EXPORT(CreateEventW);
BOOL SetEvent(HANDLE event) THREADSHIM_EXPORT(SetEvent);
BOOL ResetEvent(HANDLE event) THREADSHIM_EXPORT(ResetEvent);

/* A mutex is recursive. If its owner ends, the next wait takes it and gives WAIT_ABANDONED.
 *
 * ERROR_NOT_OWNER  ReleaseMutex by a thread that does not own it */
HANDLE CreateMutexA(LPSECURITY_ATTRIBUTES security, BOOL owned, LPCSTR name)
    THREADSHIM_EXPORT(CreateMutexA);
HANDLE CreateMutexW(LPSECURITY_ATTRIBUTES security, BOOL owned, LPCWSTR name)
    THREADSHIM_EXPORT(CreateMutexW);
BOOL ReleaseMutex(HANDLE mutex) THREADSHIM_EXPORT(ReleaseMutex);

/* A semaphore counts from 0 to its maximum. `earlier` may be NULL.
 *
 * ERROR_INVALID_PARAMETER  a count outside that range, or a maximum or release below 1
 * ERROR_TOO_MANY_POSTS     the release would pass the maximum, and has changed nothing */
HANDLE CreateSemaphoreA(LPSECURITY_ATTRIBUTES security, LONG count, LONG maximum, LPCSTR name)
    THREADSHIM_EXPORT(CreateSemaphoreA);
HANDLE CreateSemaphoreW(LPSECURITY_ATTRIBUTES security, LONG count, LONG maximum, LPCWSTR name)
    THREADSHIM_EXPORT(CreateSemaphoreW);
BOOL ReleaseSemaphore(HANDLE semaphore, LONG count, LPLONG earlier)
    THREADSHIM_EXPORT(ReleaseSemaphore);

#define CreateEvent CreateEventA
#define CreateMutex CreateMutexA
#define CreateSemaphore CreateSemaphoreA

THREADSHIM_REFUSED("objects have no names and are not shared between processes")
HANDLE OpenEventA(DWORD access, BOOL inherit, LPCSTR name);
THREADSHIM_REFUSED("objects have no names and are not shared between processes")
HANDLE OpenMutexA(DWORD access, BOOL inherit, LPCSTR name);
THREADSHIM_REFUSED("objects have no names and are not shared between processes")
HANDLE OpenSemaphoreA(DWORD access, BOOL inherit, LPCSTR name);

#define OpenEvent OpenEventA
#define OpenMutex OpenMutexA
#define OpenSemaphore OpenSemaphoreA

/* ---- Locks -------------------------------------------------------------------------------------
 *
 * These live in the caller's memory, hold nothing else, and never enter Go. As on Windows, their
 * pointers are not checked. */

typedef struct _RTL_CRITICAL_SECTION {
    PVOID DebugInfo;
    LONG LockCount; /* private */
    LONG RecursionCount;
    HANDLE OwningThread; /* its id */
    HANDLE LockSemaphore;
    ULONG_PTR SpinCount; /* kept, but a waiter sleeps at once */
} CRITICAL_SECTION, *PCRITICAL_SECTION, *LPCRITICAL_SECTION;

#define CRITICAL_SECTION_NO_DEBUG_INFO 0x01000000

/* A critical section is a recursive lock. Only TryEnterCriticalSection can give FALSE, when another
 * thread holds it. SetCriticalSectionSpinCount returns the earlier count. */
void InitializeCriticalSection(LPCRITICAL_SECTION section)
    THREADSHIM_EXPORT(InitializeCriticalSection);
BOOL InitializeCriticalSectionAndSpinCount(LPCRITICAL_SECTION section, DWORD spins)
    THREADSHIM_EXPORT(InitializeCriticalSectionAndSpinCount);
BOOL InitializeCriticalSectionEx(LPCRITICAL_SECTION section, DWORD spins, DWORD flags)
    THREADSHIM_EXPORT(InitializeCriticalSectionEx);
DWORD SetCriticalSectionSpinCount(LPCRITICAL_SECTION section, DWORD spins)
    THREADSHIM_EXPORT(SetCriticalSectionSpinCount);
void EnterCriticalSection(LPCRITICAL_SECTION section) THREADSHIM_EXPORT(EnterCriticalSection);
BOOL TryEnterCriticalSection(LPCRITICAL_SECTION section) THREADSHIM_EXPORT(TryEnterCriticalSection);
void LeaveCriticalSection(LPCRITICAL_SECTION section) THREADSHIM_EXPORT(LeaveCriticalSection);
void DeleteCriticalSection(LPCRITICAL_SECTION section) THREADSHIM_EXPORT(DeleteCriticalSection);

typedef struct _RTL_SRWLOCK {
    PVOID Ptr;
} SRWLOCK, *PSRWLOCK;
#define SRWLOCK_INIT                                                                               \
    { 0 }

/* An SRW lock has one writer or many readers, and is not recursive. A writer that waits holds new
 * readers back. */
void InitializeSRWLock(PSRWLOCK lock) THREADSHIM_EXPORT(InitializeSRWLock);
void AcquireSRWLockExclusive(PSRWLOCK lock) THREADSHIM_EXPORT(AcquireSRWLockExclusive);
void AcquireSRWLockShared(PSRWLOCK lock) THREADSHIM_EXPORT(AcquireSRWLockShared);
BOOLEAN TryAcquireSRWLockExclusive(PSRWLOCK lock) THREADSHIM_EXPORT(TryAcquireSRWLockExclusive);
BOOLEAN TryAcquireSRWLockShared(PSRWLOCK lock) THREADSHIM_EXPORT(TryAcquireSRWLockShared);
void ReleaseSRWLockExclusive(PSRWLOCK lock) THREADSHIM_EXPORT(ReleaseSRWLockExclusive);
void ReleaseSRWLockShared(PSRWLOCK lock) THREADSHIM_EXPORT(ReleaseSRWLockShared);

typedef struct _RTL_CONDITION_VARIABLE {
    PVOID Ptr;
} CONDITION_VARIABLE, *PCONDITION_VARIABLE;
#define CONDITION_VARIABLE_INIT                                                                    \
    { 0 }
#define CONDITION_VARIABLE_LOCKMODE_SHARED 1

/* A sleeper lets go of the lock, holds it again when it returns, and may wake without cause.
 *
 * ERROR_TIMEOUT  the time ran out */
void InitializeConditionVariable(PCONDITION_VARIABLE condition)
    THREADSHIM_EXPORT(InitializeConditionVariable);
BOOL SleepConditionVariableCS(PCONDITION_VARIABLE condition, PCRITICAL_SECTION section, DWORD ms)
    THREADSHIM_EXPORT(SleepConditionVariableCS);
BOOL SleepConditionVariableSRW(PCONDITION_VARIABLE condition, PSRWLOCK lock, DWORD ms, ULONG flags)
    THREADSHIM_EXPORT(SleepConditionVariableSRW);
void WakeConditionVariable(PCONDITION_VARIABLE condition) THREADSHIM_EXPORT(WakeConditionVariable);
void WakeAllConditionVariable(PCONDITION_VARIABLE condition)
    THREADSHIM_EXPORT(WakeAllConditionVariable);

typedef union _RTL_RUN_ONCE {
    PVOID Ptr;
} INIT_ONCE, *PINIT_ONCE, *LPINIT_ONCE;
typedef BOOL (*PINIT_ONCE_FN)(PINIT_ONCE once, PVOID parameter, PVOID *context);
#define INIT_ONCE_STATIC_INIT                                                                      \
    { 0 }
#define INIT_ONCE_CHECK_ONLY 1
#define INIT_ONCE_ASYNC 2
#define INIT_ONCE_INIT_FAILED 4
#define INIT_ONCE_CTX_RESERVED_BITS 2

/* One thread initializes while the others wait, and after a failure the next one tries. With
 * INIT_ONCE_ASYNC all try and the first to complete wins. The context's low two bits must be 0.
 *
 * ERROR_GEN_FAILURE        INIT_ONCE_CHECK_ONLY finds it not done, or another has completed it
 * ERROR_INVALID_PARAMETER  such a context, flags that clash, or a mix of the two ways */
void InitOnceInitialize(PINIT_ONCE once) THREADSHIM_EXPORT(InitOnceInitialize);
BOOL InitOnceExecuteOnce(PINIT_ONCE once, PINIT_ONCE_FN initialize, PVOID parameter,
                         LPVOID *context) THREADSHIM_EXPORT(InitOnceExecuteOnce);
BOOL InitOnceBeginInitialize(LPINIT_ONCE once, DWORD flags, PBOOL pending, LPVOID *context)
    THREADSHIM_EXPORT(InitOnceBeginInitialize);
BOOL InitOnceComplete(LPINIT_ONCE once, DWORD flags, LPVOID context)
    THREADSHIM_EXPORT(InitOnceComplete);

THREADSHIM_END

#endif
