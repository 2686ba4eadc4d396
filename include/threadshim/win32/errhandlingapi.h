/* The last-error value. windows.h has the rules that all these functions follow. */
#ifndef THREADSHIM_WIN32_ERRHANDLINGAPI_H
#define THREADSHIM_WIN32_ERRHANDLINGAPI_H

#include "winerror.h"

THREADSHIM_BEGIN

/* Read and write the calling thread's *crt_error_code(). Cannot fail. */
DWORD GetLastError(void) THREADSHIM_EXPORT(GetLastError);
void SetLastError(DWORD code) THREADSHIM_EXPORT(SetLastError);

THREADSHIM_REFUSED("there are no structured exceptions")
void RaiseException(DWORD code, DWORD flags, DWORD count, const ULONG_PTR *arguments);

THREADSHIM_END

#endif
