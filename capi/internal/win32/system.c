/* Sleeping, clocks and processors. */
#include <errno.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

#include "win32.h"

enum { NS_PER_MS = 1000 * 1000, NS_PER_COUNT = 100, COUNTS_PER_SECOND = 10 * 1000 * 1000 };

void Sleep(DWORD ms) {
    int saved_errno = errno;
    uint32_t never = 0;
    if (ms == 0)
        sched_yield();
    else
        ts_wait_while(&never, 0,
                      ms == INFINITE ? TS_NO_DEADLINE : ts_now() + (int64_t)ms * NS_PER_MS);
    errno = saved_errno;
}

BOOL SwitchToThread(void) {
    return sched_yield() == 0;
}

ULONGLONG GetTickCount64(void) {
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (ULONGLONG)(now.tv_sec * 1000 + now.tv_nsec / NS_PER_MS);
}

DWORD GetTickCount(void) {
    return (DWORD)GetTickCount64();
}

BOOL QueryPerformanceCounter(LARGE_INTEGER *count) {
    count->QuadPart = ts_now() / NS_PER_COUNT;
    return TRUE;
}

BOOL QueryPerformanceFrequency(LARGE_INTEGER *hertz) {
    hertz->QuadPart = COUNTS_PER_SECOND;
    return TRUE;
}

static DWORD count_processors(void) {
    cpu_set_t allowed[8192 / CPU_SETSIZE] = {0}; /* the most that Linux can be built for */
    sched_getaffinity(getpid(), sizeof allowed, allowed);
    int count = CPU_COUNT_S(sizeof allowed, allowed);
    return (DWORD)max(count, 1);
}

static DWORD_PTR mask_of(DWORD count) {
    return count < 64 ? ((DWORD_PTR)1 << count) - 1 : ~(DWORD_PTR)0;
}

void GetSystemInfo(LPSYSTEM_INFO info) {
    DWORD count = count_processors();
    *info = (SYSTEM_INFO){.dwPageSize = (DWORD)getpagesize(),
                          .dwActiveProcessorMask = mask_of(count),
                          .dwNumberOfProcessors = count,
                          .dwAllocationGranularity = 64 * 1024};
#ifdef __x86_64__
    info->wProcessorArchitecture = PROCESSOR_ARCHITECTURE_AMD64;
#else
    info->wProcessorArchitecture = PROCESSOR_ARCHITECTURE_ARM64;
#endif
}

DWORD GetActiveProcessorCount(WORD group) {
    return group == 0 || group == ALL_PROCESSOR_GROUPS
               ? count_processors()
               : (DWORD)ts_win32_fail(ERROR_INVALID_PARAMETER);
}

BOOL GetProcessAffinityMask(HANDLE process, PDWORD_PTR process_mask, PDWORD_PTR system_mask) {
    if (process != GetCurrentProcess())
        return ts_win32_status(ts_error_static(ESRCH, "the process is not GetCurrentProcess()"));
    if (!process_mask || !system_mask)
        return ts_win32_status(ts_error_static(EINVAL, "the place for a mask is NULL"));
    *process_mask = *system_mask = mask_of(count_processors());
    return TRUE;
}
