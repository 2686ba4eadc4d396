/* The functions that start and manage threads. They continue in thread.go. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <unistd.h>
#include <wchar.h>

#include "_cgo_export.h"

struct module_search {
    uintptr_t address;
    const char *path;
};

static int look_in_module(struct dl_phdr_info *module, size_t size, void *arg) {
    (void)size;
    struct module_search *search = arg;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            search->address - module->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            search->path = module->dlpi_name;
            return 1;
        }
    }
    return 0;
}

/* NULL for the program itself, which has no path here and is never unloaded. dladdr would also
 * search the symbols, and wait for any dlopen under way. */
static void *hold_module(uintptr_t address) {
    struct module_search search = {address, ""};
    dl_iterate_phdr(look_in_module, &search);
    return *search.path ? dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

enum starter { CREATE_THREAD, BEGIN_THREAD, BEGIN_THREAD_EX };

static int errno_for(int status) {
    return status == EINVAL ? EINVAL : status == EAGAIN || status == ESHUTDOWN ? EAGAIN : EACCES;
}

static uintptr_t start_thread(enum starter starter, uintptr_t fn, void *arg, size_t stack_size,
                              DWORD flags, DWORD *id, uintptr_t origin) {
    int saved_errno = errno, status;
    GoUintptr handle = 0;
    ts_win32_start *start = malloc(sizeof *start);
    if (start) {
        *start = (ts_win32_start){fn, (uintptr_t)arg, starter == BEGIN_THREAD,
                                  starter == CREATE_THREAD || ts_forked ? NULL : hold_module(fn)};
        status = TS_GO(tsGoWin32Create, start, stack_size, flags, id, origin, &handle);
        if (status != 0)
            ts_win32_start_free(start);
    } else {
        status = ts_error_static(ENOMEM, "no memory for the thread's state");
    }
    errno = ts_win32_status(status) || starter == CREATE_THREAD ? saved_errno : errno_for(status);
    return handle;
}

HANDLE CreateThread(LPSECURITY_ATTRIBUTES security, SIZE_T stack_size, LPTHREAD_START_ROUTINE start,
                    LPVOID arg, DWORD flags, LPDWORD id) {
    (void)security;
    return (HANDLE)start_thread(CREATE_THREAD, (uintptr_t)start, arg, stack_size, flags, id,
                                TS_ORIGIN);
}

uintptr_t _beginthreadex(void *security, unsigned stack_size, _beginthreadex_proc_type start,
                         void *arg, unsigned flags, unsigned *id) {
    (void)security;
    return start_thread(BEGIN_THREAD_EX, (uintptr_t)start, arg, stack_size, flags, id, TS_ORIGIN);
}

uintptr_t _beginthread(_beginthread_proc_type start, unsigned stack_size, void *arg) {
    uintptr_t handle =
        start_thread(BEGIN_THREAD, (uintptr_t)start, arg, stack_size, 0, NULL, TS_ORIGIN);
    return handle ? handle : (uintptr_t)-1;
}

static DWORD change_suspend_count(HANDLE thread, int change) {
    DWORD earlier = (DWORD)-1;
    ts_win32_status(TS_GO_AS_SELF(tsGoWin32Suspend, (uintptr_t)thread, change, &earlier));
    return earlier;
}

DWORD ResumeThread(HANDLE thread) {
    return change_suspend_count(thread, -1);
}

DWORD SuspendThread(HANDLE thread) {
    return change_suspend_count(thread, 1);
}

BOOL GetExitCodeThread(HANDLE thread, LPDWORD code) {
    return ts_win32_status(TS_GO_AS_SELF(tsGoWin32ExitCode, (uintptr_t)thread, code));
}

HANDLE GetCurrentThread(void) {
    return (HANDLE)-2;
}

HANDLE GetCurrentProcess(void) {
    return (HANDLE)-1;
}

DWORD GetCurrentThreadId(void) {
    return ts_win32_id();
}

DWORD GetCurrentProcessId(void) {
    return (DWORD)getpid();
}

DWORD GetThreadId(HANDLE thread) {
    DWORD id = 0;
    ts_win32_status(TS_GO_AS_SELF(tsGoWin32ThreadID, (uintptr_t)thread, &id));
    return id;
}

static HRESULT result_for(int status) {
    return ts_win32_status(status) ? S_OK : HRESULT_FROM_WIN32(ts_state_get()->error_code);
}

HRESULT SetThreadDescription(HANDLE thread, PCWSTR text) {
    return result_for(TS_GO_AS_SELF(tsGoWin32SetDescription, (uintptr_t)thread, (wchar_t *)text,
                                    text ? wcslen(text) : 0));
}

HRESULT GetThreadDescription(HANDLE thread, PWSTR *text) {
    if (text)
        *text = NULL;
    return result_for(TS_GO_AS_SELF(tsGoWin32Description, (uintptr_t)thread, text));
}

HLOCAL LocalFree(HLOCAL memory) {
    free(memory);
    return NULL;
}

BOOL SetThreadPriority(HANDLE thread, int priority) {
    return ts_win32_status(TS_GO_AS_SELF(tsGoWin32SetPriority, (uintptr_t)thread, priority));
}

int GetThreadPriority(HANDLE thread) {
    int priority = THREAD_PRIORITY_ERROR_RETURN;
    ts_win32_status(TS_GO_AS_SELF(tsGoWin32Priority, (uintptr_t)thread, &priority));
    return priority;
}
