/* Builds only where the Windows headers are on the include path, also with capitals. */
#include <Process.h>
#include <Windows.h>

static unsigned __stdcall work(void *arg) {
    return *(unsigned *)arg;
}

int main(void) {
    unsigned given = 42;
    DWORD got = 0;
    HANDLE thread = (HANDLE)_beginthreadex(NULL, 0, work, &given, 0, NULL);
    return !(thread && WaitForSingleObject(thread, INFINITE) == WAIT_OBJECT_0 &&
             GetExitCodeThread(thread, &got) && CloseHandle(thread) && got == given);
}
