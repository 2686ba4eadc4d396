/* Types, constants, clocks, processors, and the end of the process. */
#include "show.h"

static DWORD WINAPI ends_the_process(void *arg) {
    UNREFERENCED_PARAMETER(arg);
    fflush(stdout);
    ExitProcess(3);
}

#define SHOW_TYPE(type) printf(#type ": %d %d\n", (int)sizeof(type), (type)-1 > (type)0)

int main(void) {
    SHOW_TYPE(BYTE), SHOW_TYPE(WORD), SHOW_TYPE(DWORD), SHOW_TYPE(BOOL), SHOW_TYPE(BOOLEAN);
    SHOW_TYPE(SHORT), SHOW_TYPE(LONG), SHOW_TYPE(ULONG), SHOW_TYPE(UINT), SHOW_TYPE(HRESULT);
    SHOW_TYPE(LONGLONG), SHOW_TYPE(ULONGLONG), SHOW_TYPE(LONG64), SHOW_TYPE(unsigned __int64);
    SHOW_TYPE(LONG_PTR), SHOW_TYPE(DWORD_PTR), SHOW_TYPE(SIZE_T), SHOW_TYPE(SSIZE_T);
    SHOW(sizeof(CRITICAL_SECTION)), SHOW(sizeof(SRWLOCK)), SHOW(sizeof(CONDITION_VARIABLE));
    SHOW(sizeof(INIT_ONCE)), SHOW(sizeof(LARGE_INTEGER)), SHOW(sizeof(SECURITY_ATTRIBUTES));
    SHOW(INFINITE), SHOW(WAIT_FAILED), SHOW(WAIT_ABANDONED), SHOW(WAIT_IO_COMPLETION);
    SHOW(ERROR_NOT_SUPPORTED), SHOW(ERROR_POSSIBLE_DEADLOCK), SHOW(ERROR_MAX_THRDS_REACHED);
    SHOW(ERROR_OPERATION_ABORTED), SHOW(ERROR_SHUTDOWN_IN_PROGRESS), SHOW(ERROR_ALREADY_EXISTS);
    SHOW(E_HANDLE), SHOW(E_INVALIDARG), SHOW(E_OUTOFMEMORY), SHOW(E_FAIL);
    SHOW(THREAD_PRIORITY_IDLE), SHOW(THREAD_PRIORITY_TIME_CRITICAL), SHOW(MAXIMUM_SUSPEND_COUNT);

    LARGE_INTEGER hertz, before, after;
    SHOW(QueryPerformanceFrequency(&hertz) ? hertz.QuadPart : 0);
    SHOW(hertz.LowPart == hertz.QuadPart && hertz.u.HighPart == 0);
    DWORD ticks = GetTickCount();
    ULONGLONG ticks64 = GetTickCount64();
    QueryPerformanceCounter(&before);
    Sleep(30);
    SHOW(SleepEx(30, TRUE));
    QueryPerformanceCounter(&after);
    SHOW(after.QuadPart - before.QuadPart >= hertz.QuadPart / 20);
    SHOW(GetTickCount() - ticks >= 30 && GetTickCount64() - ticks64 >= 30);

    SYSTEM_INFO info;
    DWORD_PTR process, system;
    GetSystemInfo(&info);
    SHOW(info.dwNumberOfProcessors >= 1);
    SHOW(info.dwNumberOfProcessors == GetActiveProcessorCount(ALL_PROCESSOR_GROUPS));
    SHOW(info.dwAllocationGranularity);
    SHOW(GetProcessAffinityMask(GetCurrentProcess(), &process, &system) && process & system);
    SHOW(GetCurrentProcessId() != 0);

    start(ends_the_process, NULL);
    Sleep(INFINITE);
    return 0;
}
