/* What the files of this package share. */
#ifndef TS_WIN32_H
#define TS_WIN32_H

#define THREADSHIM_NO_CRT_REDIRECT
#include "threadshim/win32/process.h"
#include "threadshim/win32/windows.h"
#include "ts_step.h"

/* What a new thread is to run. Its creator allocates it, and Go frees it at the thread's end. */
typedef struct ts_win32_start {
    uintptr_t fn, arg;
    bool from_begin; /* _beginthread's: fn returns nothing, and the end closes the handle */
    void *module;    /* from dlopen, until the thread takes it over */
} ts_win32_start;

/* What every thread has, whoever started it. */
typedef struct ts_win32_locals {
    uint32_t id; /* 0 until known */
    bool armed;  /* its end will be noticed */
    bool in_destructors;
    bool tell_go; /* Go must hear of its end from the thread itself */
    uint64_t key; /* Go's name for it, or 0 */
    struct ts_win32_slots *slots;
    struct ts_win32_way_out *way_out; /* while its start function runs */
    void *module;                     /* held loaded */
} ts_win32_locals;
extern TS_THREAD_LOCAL ts_win32_locals ts_win32_local;

static inline DWORD ts_win32_id(void) {
    if (__builtin_expect(ts_win32_local.id == 0, 0))
        ts_win32_local.id = (uint32_t)ts_tid_of(pthread_self());
    return ts_win32_local.id;
}

/* Sets the last error and gives FALSE. */
static inline BOOL ts_win32_fail(DWORD code) {
    ts_state_get()->error_code = code;
    return FALSE;
}

/* object.c: TRUE for status 0, else ts_win32_fail with Windows' code for that errno value. */
BOOL ts_win32_status(int status);

/* TS_GO for an operation that may take note of the calling thread. */
#define TS_GO_AS_SELF(go_fn, ...)                                                                  \
    (ts_win32_arm() ? TS_GO(go_fn, &ts_win32_local, __VA_ARGS__)                                   \
                    : ts_error_static(ENOMEM, "no memory for the thread's state"))

/* ending.c */
bool ts_win32_arm(void);
void *ts_win32_run(void *start);
void ts_win32_start_free(ts_win32_start *start);

/* slots.c */
void ts_win32_run_slot_callbacks(void);
void ts_win32_free_slots(void);

#endif
