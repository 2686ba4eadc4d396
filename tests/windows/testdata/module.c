/* A module that is closed while its thread runs. */
#include <process.h>
#include <windows.h>

__declspec(dllexport) unsigned __stdcall waits_in_module(void *event) {
    _endthreadex(WaitForSingleObject(event, INFINITE) + 77);
}
