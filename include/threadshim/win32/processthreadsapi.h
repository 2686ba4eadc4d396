/* Threads and their slots. windows.h has the rules that all these functions follow. */
#ifndef THREADSHIM_WIN32_PROCESSTHREADSAPI_H
#define THREADSHIM_WIN32_PROCESSTHREADSAPI_H

#include "minwindef.h"

#define CREATE_SUSPENDED 4
#define STACK_SIZE_PARAM_IS_A_RESERVATION 0x10000
#define STILL_ACTIVE 259u
#define MAXIMUM_SUSPEND_COUNT 127

#define THREAD_PRIORITY_IDLE (-15)
#define THREAD_PRIORITY_LOWEST (-2)
#define THREAD_PRIORITY_BELOW_NORMAL (-1)
#define THREAD_PRIORITY_NORMAL 0
#define THREAD_PRIORITY_ABOVE_NORMAL 1
#define THREAD_PRIORITY_HIGHEST 2
#define THREAD_PRIORITY_TIME_CRITICAL 15
#define THREAD_PRIORITY_ERROR_RETURN MAXLONG

#define TLS_MINIMUM_AVAILABLE 64
#define TLS_OUT_OF_INDEXES 0xffffffffu

THREADSHIM_BEGIN

typedef DWORD (*LPTHREAD_START_ROUTINE)(LPVOID arg);
typedef LPTHREAD_START_ROUTINE PTHREAD_START_ROUTINE;

/* Starts a foreground thread in the creator's group, as thread_create does, and returns a handle
 * that the caller closes. *id is set before the thread runs. The thread has the default
 * floating-point environment, and its failure ends the process.
 *
 * With STACK_SIZE_PARAM_IS_A_RESERVATION the stack has that size, rounded up to 64 KiB. Otherwise
 * the size is a minimum: the stack is no smaller than thread_create's default, nor than 1 MiB.
 *
 * ERROR_INVALID_PARAMETER     no start function, an unknown flag, or a stack over 64 GiB
 * ERROR_MAX_THRDS_REACHED     no more threads, or the group is at its cap
 * ERROR_SHUTDOWN_IN_PROGRESS  the group is closed */
HANDLE CreateThread(LPSECURITY_ATTRIBUTES security, SIZE_T stack_size, LPTHREAD_START_ROUTINE start,
                    LPVOID arg, DWORD flags, LPDWORD id) THREADSHIM_EXPORT(CreateThread);

/* Ends the calling thread. As on Windows, its frames run no C++ destructors or catch blocks. On a
 * thread that these headers did not start, in a callback of threadshim.h, and while pthread_cancel
 * is disabled, it is thread_exit, which does run them. */
__attribute__((__noreturn__)) void ExitThread(DWORD code) THREADSHIM_EXPORT(ExitThread);

/* Calls exit(code). The parent process sees the low 8 bits, or 255 if only others are set. */
__attribute__((__noreturn__)) void ExitProcess(UINT code) THREADSHIM_EXPORT(ExitProcess);

/* Lowers the suspend count; at 0 the thread runs. Returns the earlier count or (DWORD)-1. */
DWORD ResumeThread(HANDLE thread) THREADSHIM_EXPORT(ResumeThread);

/* Raises the count of a thread that has not run yet. Returns the earlier count or (DWORD)-1.
 *
 * ERROR_NOT_SUPPORTED      the thread has been let run
 * ERROR_INVALID_PARAMETER  the count is MAXIMUM_SUSPEND_COUNT */
DWORD SuspendThread(HANDLE thread) THREADSHIM_EXPORT(SuspendThread);

/* Stores STILL_ACTIVE until the thread has ended. One that was cancelled, or that a shutdown
 * dropped before it ran, has the code ERROR_OPERATION_ABORTED. */
BOOL GetExitCodeThread(HANDLE thread, LPDWORD code) THREADSHIM_EXPORT(GetExitCodeThread);

/* Constants that stand for whichever thread uses them, and for this process. They need no closing.
 * The process's is only for DuplicateHandle and GetProcessAffinityMask. */
HANDLE GetCurrentThread(void) THREADSHIM_EXPORT(GetCurrentThread);
HANDLE GetCurrentProcess(void) THREADSHIM_EXPORT(GetCurrentProcess);

/* The kernel's ids, as ps and gdb show them. An id can be reused once its thread has ended, even
 * while a handle is open. Only GetThreadId can fail, with 0. */
DWORD GetCurrentThreadId(void) THREADSHIM_EXPORT(GetCurrentThreadId);
DWORD GetCurrentProcessId(void) THREADSHIM_EXPORT(GetCurrentProcessId);
DWORD GetThreadId(HANDLE thread) THREADSHIM_EXPORT(GetThreadId);

/* Keeps a copy, and names the thread after it in ps, gdb and thread_get_info.
 *
 * E_INVALIDARG  it has over 32,767 characters */
HRESULT SetThreadDescription(HANDLE thread, PCWSTR text) THREADSHIM_EXPORT(SetThreadDescription);

/* Stores a copy of the description, which the caller frees with LocalFree; NULL after a failure. */
HRESULT GetThreadDescription(HANDLE thread, PWSTR *text) THREADSHIM_EXPORT(GetThreadDescription);

/* Frees what GetThreadDescription stored, and returns NULL. */
HLOCAL LocalFree(HLOCAL memory) THREADSHIM_EXPORT(LocalFree);

/* Keeps the priority, and moves the thread's nice value by 2 a level from that of the process. That
 * part is a hint: without CAP_SYS_NICE or RLIMIT_NICE, Linux lets a thread go down and never up.
 *
 * ERROR_INVALID_PARAMETER  not one of the THREAD_PRIORITY_* levels */
BOOL SetThreadPriority(HANDLE thread, int priority) THREADSHIM_EXPORT(SetThreadPriority);

/* The priority that was last set, or THREAD_PRIORITY_ERROR_RETURN. */
int GetThreadPriority(HANDLE thread) THREADSHIM_EXPORT(GetThreadPriority);

/* sched_yield. Always TRUE. */
BOOL SwitchToThread(void) THREADSHIM_EXPORT(SwitchToThread);

/* Takes one of 1,088 slots, which is NULL on every thread, or returns TLS_OUT_OF_INDEXES with
 * ERROR_NO_MORE_ITEMS. The caller gives it back with TlsFree. */
DWORD TlsAlloc(void) THREADSHIM_EXPORT(TlsAlloc);

/* The values stay their owners'. A successful TlsGetValue clears the last error.
 *
 * ERROR_INVALID_PARAMETER  the index is out of range or, for TlsFree, not taken */
BOOL TlsFree(DWORD index) THREADSHIM_EXPORT(TlsFree);
LPVOID TlsGetValue(DWORD index) THREADSHIM_EXPORT(TlsGetValue);
BOOL TlsSetValue(DWORD index, LPVOID value) THREADSHIM_EXPORT(TlsSetValue);

THREADSHIM_REFUSED("no thread is killed; set an event that it waits for")
BOOL TerminateThread(HANDLE thread, DWORD code);
THREADSHIM_REFUSED("there are no APCs; set an event that the thread waits for")
DWORD QueueUserAPC(void (*function)(ULONG_PTR), HANDLE thread, ULONG_PTR data);

THREADSHIM_END

#endif
