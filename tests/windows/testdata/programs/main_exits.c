/* A main thread that calls ExitThread leaves the process to the others. */
#include "show.h"

static HANDLE main_thread, mutex;

static void WINAPI says(void *text) {
    puts(text);
}

static void __cdecl outlives(void *arg) {
    UNREFERENCED_PARAMETER(arg);
    SHOW(WaitForSingleObject(main_thread, INFINITE));
    SHOW(WaitForSingleObject(mutex, INFINITE));
    fflush(stdout);
}

int main(void) {
    HANDLE process = GetCurrentProcess();
    DuplicateHandle(process, GetCurrentThread(), process, &main_thread, 0, FALSE,
                    DUPLICATE_SAME_ACCESS);
    mutex = CreateMutexA(NULL, TRUE, NULL);
    FlsSetValue(FlsAlloc(says), "the main thread's callback");
    _beginthread(outlives, 0, NULL);
    ExitThread(0);
}
