/* The functions for handles, waits and waitable objects. They continue in the Go files. */
#include <errno.h>

#include "_cgo_export.h"

BOOL ts_win32_status(int status) {
    switch (status) {
    case 0:
        return TRUE;
    case ESRCH:
        return ts_win32_fail(ERROR_INVALID_HANDLE);
    case EINVAL:
        return ts_win32_fail(ERROR_INVALID_PARAMETER);
    case ENOMEM:
        return ts_win32_fail(ERROR_NOT_ENOUGH_MEMORY);
    case EAGAIN:
        return ts_win32_fail(ERROR_MAX_THRDS_REACHED);
    case ENOTSUP:
        return ts_win32_fail(ERROR_NOT_SUPPORTED);
    case ENOLCK:
        return ts_win32_fail(ERROR_NOT_OWNER);
    case EOVERFLOW:
        return ts_win32_fail(ERROR_TOO_MANY_POSTS);
    case EDEADLK:
        return ts_win32_fail(ERROR_POSSIBLE_DEADLOCK);
    case ESHUTDOWN:
        return ts_win32_fail(ERROR_SHUTDOWN_IN_PROGRESS);
    default:
        return ts_win32_fail(ERROR_GEN_FAILURE);
    }
}

DWORD GetLastError(void) {
    return ts_state_get()->error_code;
}

void SetLastError(DWORD code) {
    ts_state_get()->error_code = code;
}

BOOL CloseHandle(HANDLE handle) {
    return ts_win32_status(TS_GO(tsGoWin32Close, (uintptr_t)handle));
}

BOOL DuplicateHandle(HANDLE from_process, HANDLE handle, HANDLE to_process, LPHANDLE out,
                     DWORD access, BOOL inherit, DWORD options) {
    (void)access, (void)inherit;
    return ts_win32_status(TS_GO_AS_SELF(tsGoWin32Duplicate, (uintptr_t)from_process,
                                         (uintptr_t)handle, (uintptr_t)to_process, (GoUintptr *)out,
                                         options & DUPLICATE_CLOSE_SOURCE));
}

static DWORD wait_for(DWORD count, const HANDLE *objects, bool all, DWORD ms) {
    DWORD result = WAIT_FAILED;
    ts_win32_status(TS_GO_AS_SELF(tsGoWin32Wait, (GoUintptr *)objects, count, all, ms, &result));
    return result;
}

DWORD WaitForSingleObject(HANDLE object, DWORD ms) {
    return wait_for(1, &object, false, ms);
}

DWORD WaitForMultipleObjects(DWORD count, const HANDLE *objects, BOOL all, DWORD ms) {
    return wait_for(count, objects, all, ms);
}

/* Callers compare the last error with ERROR_ALREADY_EXISTS, so a success clears it. */
#define CREATE(go_fn, name, ...)                                                                   \
    __extension__({                                                                                \
        GoUintptr handle = 0;                                                                      \
        if (ts_win32_status(TS_GO_AS_SELF(go_fn, name && *name, __VA_ARGS__, &handle)))            \
            ts_state_get()->error_code = ERROR_SUCCESS;                                            \
        (void)security, (HANDLE)handle;                                                            \
    })

HANDLE CreateEventA(LPSECURITY_ATTRIBUTES security, BOOL manual, BOOL set, LPCSTR name) {
    return CREATE(tsGoWin32NewEvent, name, manual != 0, set != 0);
}

HANDLE CreateEventW(LPSECURITY_ATTRIBUTES security, BOOL manual, BOOL set, LPCWSTR name) {
    return CREATE(tsGoWin32NewEvent, name, manual != 0, set != 0);
}

BOOL SetEvent(HANDLE event) {
    return ts_win32_status(TS_GO(tsGoWin32SetEvent, (uintptr_t)event, true));
}

BOOL ResetEvent(HANDLE event) {
    return ts_win32_status(TS_GO(tsGoWin32SetEvent, (uintptr_t)event, false));
}

HANDLE CreateMutexA(LPSECURITY_ATTRIBUTES security, BOOL owned, LPCSTR name) {
    return CREATE(tsGoWin32NewMutex, name, owned != 0);
}

HANDLE CreateMutexW(LPSECURITY_ATTRIBUTES security, BOOL owned, LPCWSTR name) {
    return CREATE(tsGoWin32NewMutex, name, owned != 0);
}

BOOL ReleaseMutex(HANDLE mutex) {
    return ts_win32_status(TS_GO_AS_SELF(tsGoWin32ReleaseMutex, (uintptr_t)mutex));
}

HANDLE CreateSemaphoreA(LPSECURITY_ATTRIBUTES security, LONG count, LONG maximum, LPCSTR name) {
    return CREATE(tsGoWin32NewSemaphore, name, count, maximum);
}

HANDLE CreateSemaphoreW(LPSECURITY_ATTRIBUTES security, LONG count, LONG maximum, LPCWSTR name) {
    return CREATE(tsGoWin32NewSemaphore, name, count, maximum);
}

BOOL ReleaseSemaphore(HANDLE semaphore, LONG count, LPLONG earlier) {
    return ts_win32_status(TS_GO(tsGoWin32ReleaseSemaphore, (uintptr_t)semaphore, count, earlier));
}
