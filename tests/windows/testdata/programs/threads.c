/* Starting, ending and looking at threads. */
#include <errno.h>
#include <fenv.h>
#include <wchar.h>

#include "show.h"

#ifdef __MINGW32__ /* its import library has these, and its headers do not */
HRESULT WINAPI SetThreadDescription(HANDLE thread, PCWSTR text);
HRESULT WINAPI GetThreadDescription(HANDLE thread, PWSTR *text);
#endif

static DWORD stored_id;

static DWORD WINAPI knows_its_id(void *arg) {
    UNREFERENCED_PARAMETER(arg);
    return stored_id == GetCurrentThreadId() && GetThreadId(GetCurrentThread()) == stored_id;
}

static DWORD WINAPI exits(void *code) {
    ExitThread((DWORD)(UINT_PTR)code);
}

static unsigned __stdcall ends_ex(void *code) {
    _endthreadex((unsigned)(UINT_PTR)code);
}

static void __cdecl waits_and_ends(void *event) {
    wait_for(event);
    _endthread();
}

static DWORD WINAPI uses_stack(void *kilobytes) {
    volatile char block[(UINT_PTR)kilobytes * 1024];
    for (size_t i = sizeof block; i > 0; i -= 1024)
        block[i - 1] = 1;
    return block[1023];
}

static DWORD WINAPI rounds_to_nearest(void *arg) {
    UNREFERENCED_PARAMETER(arg);
    return fegetround() == FE_TONEAREST;
}

static DWORD WINAPI shares_itself(void *out) {
    HANDLE process = GetCurrentProcess();
    DuplicateHandle(process, GetCurrentThread(), process, out, 0, FALSE, DUPLICATE_SAME_ACCESS);
    return 0x80000007;
}

static void suspension(void) {
    DWORD code;
    HANDLE thread = CreateThread(NULL, 0, knows_its_id, NULL, CREATE_SUSPENDED, &stored_id);
    SHOW(GetThreadId(thread) == stored_id && stored_id != GetCurrentThreadId());
    SHOW(WaitForSingleObject(thread, 0));
    SHOW(WaitForSingleObject(thread, 10));
    SHOW(GetExitCodeThread(thread, &code) ? code : 0);
    SHOW(SuspendThread(thread));
    SHOW(ResumeThread(thread));
    SHOW(WaitForSingleObject(thread, 10));
    SHOW(ResumeThread(thread));
    SHOW(finish(thread));
    SHOW(finish(CreateThread(NULL, 0, knows_its_id, NULL, 0, &stored_id)));
    SHOW_ERROR(WaitForSingleObject(thread, 0));
    SHOW_ERROR(ResumeThread(thread));
    SHOW_ERROR(GetExitCodeThread(thread, &code));
    SHOW_ERROR(GetThreadId(thread));
    SHOW_ERROR(CloseHandle(thread));
}

static void endings(void) {
    SHOW(on_thread(exits, (void *)42));
    SHOW(finish((HANDLE)_beginthreadex(NULL, 0, ends_ex, (void *)0xfffffffe, 0, NULL)));
    SHOW(_beginthread(NULL, 0, NULL) == (uintptr_t)-1 && errno == EINVAL);
    errno = 0;
    SHOW(_beginthreadex(NULL, 0, NULL, NULL, 0, NULL) == 0 && errno == EINVAL);

    HANDLE go = CreateEvent(NULL, TRUE, FALSE, NULL), process = GetCurrentProcess(), copy;
    HANDLE thread = (HANDLE)_beginthread(waits_and_ends, 0, go);
    SHOW(ResumeThread(thread));
    SHOW(DuplicateHandle(process, thread, process, &copy, 0, FALSE, DUPLICATE_SAME_ACCESS));
    SetEvent(go);
    SHOW(finish(copy));
    SHOW_ERROR(WaitForSingleObject(thread, 0));
    CloseHandle(go);

    SHOW(on_thread(shares_itself, &copy));
    SHOW(finish(copy));
    SHOW(CloseHandle(GetCurrentThread()));
    SHOW(WaitForSingleObject(GetCurrentThread(), 0));

    DWORD code;
    thread = start(exits, (void *)9);
    while (GetExitCodeThread(thread, &code) && code == STILL_ACTIVE)
        SwitchToThread();
    SHOW(finish(thread));
}

static void environment(void) {
    SHOW(finish(CreateThread(NULL, 4096, uses_stack, (void *)900, 0, NULL)));
    SHOW(finish(CreateThread(NULL, 32 << 20, uses_stack, (void *)30000, 0, NULL)));
    SHOW(finish(CreateThread(NULL, 256 << 10, uses_stack, (void *)200,
                             STACK_SIZE_PARAM_IS_A_RESERVATION, NULL)));
    fesetround(FE_UPWARD);
    SHOW(on_thread(rounds_to_nearest, NULL));
    fesetround(FE_TONEAREST);
}

static void attributes(void) {
    HANDLE thread = CreateThread(NULL, 0, exits, NULL, CREATE_SUSPENDED, NULL);
    SHOW(GetThreadPriority(thread));
    SHOW(SetThreadPriority(thread, THREAD_PRIORITY_HIGHEST));
    SHOW(GetThreadPriority(thread));
    SHOW_ERROR(SetThreadPriority(thread, 99));
    SHOW(GetThreadPriority(thread));
    SHOW_ERROR(GetThreadPriority(NULL));

    PWSTR text;
    SHOW(SUCCEEDED(GetThreadDescription(thread, &text)) && wcslen(text) == 0);
    LocalFree(text);
    SHOW(SUCCEEDED(SetThreadDescription(thread, L"d\u00e9codeur")));
    SHOW(SUCCEEDED(GetThreadDescription(thread, &text)) && wcscmp(text, L"d\u00e9codeur") == 0);
    SHOW(LocalFree(text) == NULL);
    SHOW(FAILED(SetThreadDescription(NULL, L"nobody")));
    ResumeThread(thread);
    finish(thread);
}

int main(void) {
    suspension();
    endings();
    environment();
    attributes();
    return 0;
}
