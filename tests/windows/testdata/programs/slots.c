/* Tls*, Fls* and the last error. */
#include "show.h"

static DWORD tls, fls;
static HANDLE has_set, may_end;
static volatile LONG called_back;

static void WINAPI adds_up(void *value) {
    InterlockedExchangeAdd(&called_back, (LONG)(LONG_PTR)value);
}

static DWORD WINAPI sets_both(void *value) {
    BOOL fresh = !TlsGetValue(tls) && !FlsGetValue(fls);
    TlsSetValue(tls, value);
    FlsSetValue(fls, value);
    SetLastError(7);
    SetEvent(has_set);
    wait_for(may_end);
    ExitThread(fresh ? (DWORD)(UINT_PTR)TlsGetValue(tls) : 999);
}

int main(void) {
    has_set = CreateEvent(NULL, FALSE, FALSE, NULL);
    may_end = CreateEvent(NULL, TRUE, TRUE, NULL);
    tls = TlsAlloc();
    fls = FlsAlloc(adds_up);
    SHOW_ERROR(TlsGetValue(tls) != NULL);
    SHOW_ERROR(TlsSetValue(tls, (void *)1));
    SHOW_ERROR(FlsSetValue(fls, (void *)1));
    SHOW_ERROR(on_thread(sets_both, (void *)10));
    SHOW(called_back);
    SHOW(on_thread(sets_both, NULL));
    SHOW_ERROR((UINT_PTR)TlsGetValue(tls));
    SHOW_ERROR((UINT_PTR)FlsGetValue(fls));

    /* Freeing reaches the values of a thread that still runs. */
    ResetEvent(has_set);
    ResetEvent(may_end);
    HANDLE thread = start(sets_both, (void *)100);
    wait_for(has_set);
    SHOW(FlsFree(fls));
    SHOW(called_back);
    SHOW(TlsFree(tls));
    SHOW_ERROR(TlsFree(tls));
    SHOW_ERROR(FlsFree(fls));
    SHOW(TlsAlloc() == tls);
    SHOW(TlsGetValue(tls) != NULL);
    SetEvent(may_end);
    SHOW(finish(thread));
    SHOW(called_back);

    SHOW_ERROR(TlsGetValue(TLS_OUT_OF_INDEXES) != NULL);
    SHOW_ERROR(TlsSetValue(1088, NULL));
    SHOW_ERROR(FlsGetValue(FLS_OUT_OF_INDEXES) != NULL);
    DWORD last = 0;
    for (DWORD index; (index = TlsAlloc()) != TLS_OUT_OF_INDEXES; last = index)
        TlsSetValue(index, (void *)(UINT_PTR)index);
    SHOW(GetLastError());
    SHOW((UINT_PTR)TlsGetValue(last));
    SHOW((UINT_PTR)TlsGetValue(500));
    return 0;
}
