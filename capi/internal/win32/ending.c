/* Running a start function, leaving it early, and what any thread gives back at its end. */
#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <setjmp.h>
#include <unistd.h>
#include <unwind.h>

#include "_cgo_export.h"

TS_THREAD_LOCAL ts_win32_locals ts_win32_local;

static pthread_key_t end_key;
static bool have_end_key;

bool ts_win32_arm(void) {
    if (!ts_win32_local.armed)
        ts_win32_local.armed = have_end_key && pthread_setspecific(end_key, &end_key) == 0;
    return ts_win32_local.armed;
}

static void wind_up(void) {
    ts_win32_run_slot_callbacks();
    ts_win32_free_slots();
    if (ts_win32_local.tell_go)
        TS_GO(tsGoWin32Ending, &ts_win32_local);
    void *module = ts_win32_local.module;
    ts_win32_local.module = NULL;
    if (module)
        dlclose(module);
}

/* As for an attached thread, the host's own key destructors get the first round. They may still
 * read a slot, release a mutex, or be code of the module. */
static void at_thread_end(void *unused) {
    (void)unused;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    bool first_round = !ts_win32_local.in_destructors;
    ts_win32_local.in_destructors = true;
    ts_win32_local.armed = false;
    if (first_round && ts_win32_arm())
        ts_win32_run_slot_callbacks();
    else
        wind_up();
}

__attribute__((constructor(101))) static void make_end_key(void) {
    have_end_key = pthread_key_create(&end_key, at_thread_end) == 0;
}

void ts_win32_start_free(ts_win32_start *start) {
    if (start->module)
        dlclose(start->module);
    free(start);
}

struct ts_win32_way_out {
    jmp_buf place;
    volatile DWORD code;
};

void *ts_win32_run(void *arg) {
    ts_win32_start *start = arg;
    if (start->module && ts_win32_arm()) {
        ts_win32_local.module = start->module;
        start->module = NULL;
    }
    fesetenv(FE_DFL_ENV);
    struct ts_win32_way_out way_out;
    way_out.code = 0;
    ts_win32_local.way_out = &way_out;
    if (_setjmp(way_out.place) == 0) {
        if (start->from_begin)
            ((_beginthread_proc_type)start->fn)((void *)start->arg);
        else
            way_out.code = ((LPTHREAD_START_ROUTINE)start->fn)((void *)start->arg);
    }
    ts_win32_local.way_out = NULL;
    return (void *)(uintptr_t)way_out.code;
}

static _Unwind_Reason_Code look_for_run(struct _Unwind_Context *frame, void *found) {
    *(bool *)found = _Unwind_GetRegionStart(frame) == (uintptr_t)ts_win32_run;
    return *(bool *)found ? _URC_END_OF_STACK : _URC_NO_REASON;
}

/* A jump must not cross Go's frames, where the unwinder stops, nor a step of this library's, which
 * runs its callback with cancellation off and has to hear that it was abandoned. */
static bool may_jump_out(void) {
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    bool found = false;
    if (ts_win32_local.way_out && cancel_state == PTHREAD_CANCEL_ENABLE)
        _Unwind_Backtrace(look_for_run, &found);
    return found;
}

/* Windows code calls this inside catch (...) and noexcept, where unwinding would abort. */
static __attribute__((noreturn)) void end_thread(DWORD code) {
    if (may_jump_out()) {
        ts_win32_local.way_out->code = code;
        _longjmp(ts_win32_local.way_out->place, 1);
    }
    if (gettid() == getpid()) /* it runs no key destructors, and others may wait for it */
        wind_up();
    ts_exit((void *)(uintptr_t)code, false);
}

void ExitThread(DWORD code) {
    end_thread(code);
}

void _endthreadex(unsigned code) {
    end_thread(code);
}

void _endthread(void) {
    end_thread(0);
}

void ExitProcess(UINT code) {
    exit(code != 0 && code % 256 == 0 ? 255 : (int)(code % 256)); /* a failure stays one */
}
