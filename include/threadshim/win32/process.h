/* The C runtime's threads. windows.h has the rules that all these functions follow.
 *
 * They are CreateThread's threads in all else, but the module that holds the start function stays
 * loaded until the thread ends. A failed start sets the last error and errno:
 *   EINVAL  no start function, an unknown flag, or a stack over 64 GiB
 *   EAGAIN  no more threads, or the creator's group is full or shut down
 *   EACCES  no memory, or the process is a forked child */
#ifndef THREADSHIM_WIN32_PROCESS_H
#define THREADSHIM_WIN32_PROCESS_H

#include "vcruntime.h"

THREADSHIM_BEGIN

typedef void (*_beginthread_proc_type)(void *);
typedef unsigned (*_beginthreadex_proc_type)(void *);

/* Returns a handle that is closed when the thread ends, or (uintptr_t)-1. */
uintptr_t _beginthread(_beginthread_proc_type start, unsigned stack_size, void *arg)
    THREADSHIM_EXPORT(_beginthread);

/* Returns a handle that the caller closes with CloseHandle, or 0. */
uintptr_t _beginthreadex(void *security, unsigned stack_size, _beginthreadex_proc_type start,
                         void *arg, unsigned flags, unsigned *id) THREADSHIM_EXPORT(_beginthreadex);

/* ExitThread(0) and ExitThread(code), on any thread. */
__attribute__((__noreturn__)) void _endthread(void) THREADSHIM_EXPORT(_endthread);
__attribute__((__noreturn__)) void _endthreadex(unsigned code) THREADSHIM_EXPORT(_endthreadex);

THREADSHIM_END

#endif
