/* Slots with a destructor. There are no fibers, so they belong to the thread. windows.h has the
 * rules that all these functions follow. */
#ifndef THREADSHIM_WIN32_FIBERSAPI_H
#define THREADSHIM_WIN32_FIBERSAPI_H

#include "minwindef.h"

#define FLS_OUT_OF_INDEXES 0xffffffffu

THREADSHIM_BEGIN

typedef void (*PFLS_CALLBACK_FUNCTION)(PVOID value);

/* TlsAlloc, with 4,080 slots of its own. The callback, unless NULL, gets each value that is not
 * NULL: on its thread when that ends, or else in FlsFree. It does not run inside exit. */
DWORD FlsAlloc(PFLS_CALLBACK_FUNCTION callback) THREADSHIM_EXPORT(FlsAlloc);

/* As TlsFree, TlsGetValue and TlsSetValue. FlsFree runs the callback for every thread's value. */
BOOL FlsFree(DWORD index) THREADSHIM_EXPORT(FlsFree);
PVOID FlsGetValue(DWORD index) THREADSHIM_EXPORT(FlsGetValue);
BOOL FlsSetValue(DWORD index, PVOID value) THREADSHIM_EXPORT(FlsSetValue);

THREADSHIM_END

#endif
