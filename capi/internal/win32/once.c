/* One-time initialization. */
#include "futex.h"

/* The word's low two bits are its state. With DONE, the rest is the context. */
typedef uintptr_t __attribute__((may_alias)) once_word;
enum { FRESH, BEGUN, DONE, BEGUN_ASYNC, STATE = 3 };

static uintptr_t begun_state(DWORD flags) {
    return flags & INIT_ONCE_ASYNC ? BEGUN_ASYNC : BEGUN;
}

void InitOnceInitialize(PINIT_ONCE once) {
    once->Ptr = NULL;
}

static BOOL begin(once_word *word, DWORD flags, PBOOL pending, LPVOID *context) {
    uintptr_t seen, begun = begun_state(flags);
    while (((seen = __atomic_load_n(word, __ATOMIC_ACQUIRE)) & STATE) != DONE) {
        if (flags & INIT_ONCE_CHECK_ONLY)
            return ts_win32_fail(ERROR_GEN_FAILURE);
        if (seen != FRESH && seen != begun)
            return ts_win32_fail(ERROR_INVALID_PARAMETER);
        if (seen == BEGUN)
            futex_sleep(word, BEGUN, NULL, ANYBODY);
        else if (CHANGE(word, &seen, begun))
            break;
    }
    note_acquired(word);
    *pending = (seen & STATE) != DONE;
    if (!*pending && context)
        *context = (void *)(seen - DONE);
    return TRUE;
}

BOOL InitOnceBeginInitialize(LPINIT_ONCE once, DWORD flags, PBOOL pending, LPVOID *context) {
    if (flags & ~(INIT_ONCE_CHECK_ONLY | INIT_ONCE_ASYNC) ||
        flags == (INIT_ONCE_CHECK_ONLY | INIT_ONCE_ASYNC))
        return ts_win32_fail(ERROR_INVALID_PARAMETER);
    return begin((once_word *)once, flags, pending, context);
}

BOOL InitOnceComplete(LPINIT_ONCE once, DWORD flags, LPVOID context) {
    bool failed = flags & INIT_ONCE_INIT_FAILED;
    if ((uintptr_t)context & STATE || flags & ~(INIT_ONCE_INIT_FAILED | INIT_ONCE_ASYNC) ||
        (failed && (context || flags & INIT_ONCE_ASYNC)))
        return ts_win32_fail(ERROR_INVALID_PARAMETER);
    uintptr_t seen = begun_state(flags);
    note_releasing(once);
    if (!CHANGE((once_word *)once, &seen, failed ? FRESH : (uintptr_t)context + DONE))
        return ts_win32_fail(seen == BEGUN || seen == BEGUN_ASYNC ? ERROR_INVALID_PARAMETER
                                                                  : ERROR_GEN_FAILURE);
    futex_wake(once, INT_MAX, ANYBODY);
    return TRUE;
}

BOOL InitOnceExecuteOnce(PINIT_ONCE once, PINIT_ONCE_FN initialize, PVOID parameter,
                         LPVOID *context) {
    BOOL pending;
    if (!begin((once_word *)once, 0, &pending, context))
        return FALSE;
    if (!pending || (initialize(once, parameter, context) &&
                     InitOnceComplete(once, 0, context ? *context : NULL)))
        return TRUE;
    InitOnceComplete(once, INIT_ONCE_INIT_FAILED, NULL);
    return FALSE;
}
