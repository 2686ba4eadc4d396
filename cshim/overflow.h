/* What happens when a managed thread runs off its stack.
 *
 * The SIGSEGV handler (overflow_signal.c) walks the thread's frames (overflow_walk.c). If the
 * thread has a reserve, overflow.c looks for a safe way out of them: a jump to ts_guarded_call, or
 * a Go panic. Otherwise the handler reports (overflow_report.c) and passes the signal on. */
#ifndef TS_CSHIM_OVERFLOW_H
#define TS_CSHIM_OVERFLOW_H

#include <ucontext.h>

#include "ts_thread.h"

typedef struct ts_range {
    uintptr_t low, high;
} ts_range;

static inline bool ts_within(ts_range range, uintptr_t address) {
    return address >= range.low && address < range.high;
}

/* What Go tells the handler about itself. */
typedef struct ts_go_code {
    ts_range all;
    ts_range to_c; /* the function that calls C */
    /* Those that C calls. They touch the C stack before they change anything in the runtime. */
    ts_range from_c[3];
} ts_go_code;
extern ts_go_code ts_go_text;

/* A backtrace of any depth: each place once, innermost first, with how many frames are at it. */
enum { TS_TRACE_PLACES = 128 };
typedef struct ts_trace {
    uint32_t length;
    uint64_t omitted; /* frames at further places */
    struct ts_place {
        uintptr_t pc; /* inside the call instruction, or the faulting one */
        uint64_t frames;
    } places[TS_TRACE_PLACES];
} ts_trace;

/* A frame that returns to `address`, with the stack pointer at `span.high`. */
typedef struct ts_return {
    uintptr_t address;
    ts_range span;
} ts_return;

/* The C frames from a fault outwards. */
typedef struct ts_walk {
    enum { TS_LOST, TS_AT_GUARDED_CALL, TS_AT_GO } end;
    uintptr_t end_pc, end_sp; /* of the frame that ended the walk */
    uintptr_t outermost;      /* the function of the frame before that one, or 0 */
    ts_return system;         /* the outermost frame that must finish; all 0 if there is none */
    ts_trace trace;
} ts_walk;

/* overflow.c */
extern uint32_t ts_open_reserves;
/* The frame at which a walk ends. */
void *ts_invoke(thread_fn fn, void *arg);
/* Reports whether the thread can go on from the context, which it may have changed. */
bool ts_recover(ts_thread *self, uintptr_t address, ucontext_t *context, const ts_walk *walk);
__attribute__((noreturn)) void ts_leave_frames(void);
/* The trace of the overflow that the thread is recovering from. */
ts_trace *ts_trace_of(const ts_thread *self);
/* Gets the calling thread ready for the next overflow, after a Go function. */
void ts_rearm(void);

/* overflow_signal.c */
void ts_handle_faults(void);

/* overflow_walk.c */
void ts_find_system_code(void);
bool ts_is_own_code(uintptr_t pc);
/* An address in the Go function that calls C. */
uintptr_t ts_go_caller(void);
uintptr_t ts_go_entry(void);
void ts_walk_from(ts_thread *self, ucontext_t *context, ts_walk *walk);

/* overflow_report.c */
enum { TS_REPORT_NONE, TS_REPORT_BEGUN, TS_REPORT_ASKED, TS_REPORT_TAKEN, TS_REPORT_DONE };
typedef struct ts_report {
    uint32_t stage; /* a futex; the reaper takes it from ASKED to DONE, or back to BEGUN */
    ts_trace trace;
} ts_report;
extern ts_report ts_overflow_report;
extern size_t ts_stack_overhead;
/* Writes the thread's stack size and how to raise it, without a NUL, and returns the length. */
enum { TS_ADVICE_SIZE = 256 };
size_t ts_advise(const ts_thread *self, char *out);
/* The reaper calls this as it starts on the backtrace. */
void ts_report_taken_up(void);
/* Only the process's first overflow is reported. Async-signal-safe. */
void ts_report_overflow(const ts_thread *self, const ts_trace *trace);

/* overflow_amd64.c, overflow_arm64.c */
uintptr_t *ts_context_pc(ucontext_t *context);
uintptr_t *ts_context_sp(ucontext_t *context);
/* The function that ts_go_text.to_c is about to call. */
uintptr_t ts_context_callee(const ucontext_t *context);
/* Calls ts_leave_frames from any stack pointer. */
void ts_overflow_stub(void);
/* Makes the frame return to ts_overflow_stub, and reports whether it could. */
bool ts_divert(ucontext_t *context, ts_return frame);
__attribute__((noreturn)) void ts_call_at(uintptr_t sp, void (*fn)(void));

#endif
