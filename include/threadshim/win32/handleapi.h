/* Handles. windows.h has the rules that all these functions follow. */
#ifndef THREADSHIM_WIN32_HANDLEAPI_H
#define THREADSHIM_WIN32_HANDLEAPI_H

#include "minwindef.h"

#define INVALID_HANDLE_VALUE ((HANDLE)(LONG_PTR)-1)
#define DUPLICATE_CLOSE_SOURCE 1
#define DUPLICATE_SAME_ACCESS 2

THREADSHIM_BEGIN

/* Gives the handle up. The object lasts while it has other handles or waiters, and a thread runs
 * on. Closing GetCurrentThread() or GetCurrentProcess() does nothing. */
BOOL CloseHandle(HANDLE handle) THREADSHIM_EXPORT(CloseHandle);

/* Stores another handle to the same object, which the caller closes. From GetCurrentThread() it
 * makes one that other threads can use. Every handle has every access right.
 *
 * ERROR_INVALID_HANDLE     also if either process is not GetCurrentProcess()
 * ERROR_INVALID_PARAMETER  `out` is NULL without DUPLICATE_CLOSE_SOURCE */
BOOL DuplicateHandle(HANDLE from_process, HANDLE handle, HANDLE to_process, LPHANDLE out,
                     DWORD access, BOOL inherit, DWORD options) THREADSHIM_EXPORT(DuplicateHandle);

THREADSHIM_END

#endif
