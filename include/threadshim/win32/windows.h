/* Windows' threads, waits and locks, for code that is ported unchanged. Put this folder on the
 * include path and link the library. docs/porting.md lists what differs from Windows.
 *
 * Rules for every function, unless its own comment says otherwise:
 *
 * Errors.  A failure gives what Windows gives (FALSE, NULL, WAIT_FAILED, a failed HRESULT) and sets
 *     GetLastError(). errno is left alone. These codes can come from any call that takes or makes
 *     a handle, and thread_last_error() then has the cause in words:
 *       ERROR_INVALID_HANDLE     a handle that is closed, was never issued, or is of another kind
 *       ERROR_INVALID_PARAMETER  a NULL in the place of a result
 *       ERROR_NOT_ENOUGH_MEMORY  no memory, or less than 12 KiB left of the caller's stack
 *       ERROR_NOT_SUPPORTED      the process is a forked child
 * Thread safety.  Any thread may call any function, whoever started it, but not from a signal
 *     handler. Only functions marked "cancellation point" act on pthread_cancel.
 * Handles.  They are never reused, so a stale one cannot name another object.
 * Timeouts.  Milliseconds on the monotonic clock. 0 polls and INFINITE has no limit. */
#ifndef THREADSHIM_WIN32_WINDOWS_H
#define THREADSHIM_WIN32_WINDOWS_H

#ifdef UNICODE
#error "threadshim's TCHAR is narrow: build without UNICODE"
#endif

/* Microsoft's windows.h brings these in, and code relies on that. */
#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "errhandlingapi.h"
#include "fibersapi.h"
#include "handleapi.h"
#include "intrin.h"
#include "processthreadsapi.h"
#include "synchapi.h"
#include "sysinfoapi.h"

#if !defined THREADSHIM_NO_CRT_REDIRECT && RAND_MAX != 0x7fff
#error "this libc's stdlib.h does not read bits/stdlib-float.h, so RAND_MAX is not rand's"
#endif

#define ZeroMemory(to, size) memset(to, 0, size)
#define FillMemory(to, size, byte) memset(to, byte, size)
#define CopyMemory(to, from, size) memcpy(to, from, size)
#define MoveMemory(to, from, size) memmove(to, from, size)

/* In C++ they would break libstdc++'s headers. */
#if !defined NOMINMAX && !defined __cplusplus && !defined min && !defined max
#define max(a, b) (((a) > (b)) ? (a) : (b))
#define min(a, b) (((a) < (b)) ? (a) : (b))
#endif

#endif
