/* Clocks and processors. windows.h has the rules that all these functions follow. */
#ifndef THREADSHIM_WIN32_SYSINFOAPI_H
#define THREADSHIM_WIN32_SYSINFOAPI_H

#include "minwindef.h"

#define ALL_PROCESSOR_GROUPS 0xffff
#define PROCESSOR_ARCHITECTURE_AMD64 9
#define PROCESSOR_ARCHITECTURE_ARM64 12

THREADSHIM_BEGIN

/* Milliseconds since the system started, time spent suspended included. Cannot fail. */
DWORD GetTickCount(void) THREADSHIM_EXPORT(GetTickCount);
ULONGLONG GetTickCount64(void) THREADSHIM_EXPORT(GetTickCount64);

/* The monotonic clock, at 10 MHz. Always TRUE. */
BOOL QueryPerformanceCounter(LARGE_INTEGER *count) THREADSHIM_EXPORT(QueryPerformanceCounter);
BOOL QueryPerformanceFrequency(LARGE_INTEGER *hertz) THREADSHIM_EXPORT(QueryPerformanceFrequency);

/* The fields that have a meaning here. */
typedef struct _SYSTEM_INFO {
    WORD wProcessorArchitecture;
    WORD wReserved;
    DWORD dwPageSize;
    DWORD_PTR dwActiveProcessorMask;
    DWORD dwNumberOfProcessors;
    DWORD dwAllocationGranularity;
} SYSTEM_INFO, *LPSYSTEM_INFO;

/* These count the processors that the process may run on, and number them from 0. All are in group
 * 0, and a mask shows the first 64.
 *
 * ERROR_INVALID_PARAMETER  another group
 * ERROR_INVALID_HANDLE     the process is not GetCurrentProcess() */
void GetSystemInfo(LPSYSTEM_INFO info) THREADSHIM_EXPORT(GetSystemInfo);
DWORD GetActiveProcessorCount(WORD group) THREADSHIM_EXPORT(GetActiveProcessorCount);
BOOL GetProcessAffinityMask(HANDLE process, PDWORD_PTR process_mask, PDWORD_PTR system_mask)
    THREADSHIM_EXPORT(GetProcessAffinityMask);

#define GetNativeSystemInfo GetSystemInfo

THREADSHIM_END

#endif
