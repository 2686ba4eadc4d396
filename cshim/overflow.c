/* Recovering from an overflow: the reserve, and the rule for when frames may be abandoned. */
#include <setjmp.h>
#include <sys/mman.h>
#include <unistd.h>

#include "_cgo_export.h"
#include "overflow.h"
#include "ts_step.h"

/* What Go needs of the C stack in order to panic. */
enum { ROOM_TO_LEAVE = 16 * 1024 };

/* How many threads have some of their reserve open, so that the others need not look. */
uint32_t ts_open_reserves;

static bool catches(const ts_thread *self) {
    return self && !self->attached && self->base < self->stack_low;
}

/* The far end of the signal stack, which outlasts the handler and costs other threads nothing. */
ts_trace *ts_trace_of(const ts_thread *self) {
    return (ts_trace *)self->signal_low;
}

/* Makes the reserve usable from the page of `address` up, and protects the rest. */
static bool move_limit(ts_thread *self, uintptr_t address) {
    uintptr_t from = ts_local.stack_low, to = address & -(uintptr_t)getpagesize();
    to = to < self->base ? self->base : to > self->stack_low ? self->stack_low : to;
    if (to < from && mprotect((void *)to, from - to, PROT_READ | PROT_WRITE) != 0)
        return false;
    if (to > from && mprotect((void *)from, to - from, PROT_NONE) != 0)
        return false;
    bool open = to < self->stack_low;
    __atomic_add_fetch(&ts_open_reserves, open - self->overflow.reserve_open, __ATOMIC_RELAXED);
    self->overflow.reserve_open = open;
    ts_local.stack_low = to; /* so that the library's calls see how little room they have */
    return true;
}

static void close_reserve(void *self) {
    ((ts_thread *)self)->overflow.diverted = false;
    move_limit(self, (uintptr_t)__builtin_frame_address(0) - ROOM_TO_LEAVE);
}

/* ---- Deciding, in the handler ---- */

#define FROM_RUNTIME __attribute__((weak)) void
FROM_RUNTIME x_cgo_thread_start(void);
FROM_RUNTIME _cgo_sys_thread_start(void);
FROM_RUNTIME x_cgo_getstackbound(void);
FROM_RUNTIME x_cgo_bindm(void);
FROM_RUNTIME x_cgo_setenv(void);
FROM_RUNTIME x_cgo_unsetenv(void);
FROM_RUNTIME x_cgo_clearenv(void);

/* The runtime calls these with no preparation for a call back into Go. */
static bool serves_runtime(uintptr_t function) {
    void (*const own[])(void) = {x_cgo_thread_start, _cgo_sys_thread_start, x_cgo_getstackbound,
                                 x_cgo_bindm,        x_cgo_setenv,          x_cgo_unsetenv,
                                 x_cgo_clearenv};
    for (size_t i = 0; i < sizeof own / sizeof *own; i++)
        if (function == (uintptr_t)own[i])
            return true;
    return false;
}

static bool may_panic(const ts_thread *self, uintptr_t address, const ucontext_t *context,
                      const ts_walk *walk) {
    if (ts_local.go_callbacks == 0 || walk->end_sp < self->base + 2 * ROOM_TO_LEAVE)
        return false;
    /* Go has been called near the limit. Nobody can see what lies beyond it, so hope that it
     * returns. Only once half of the reserve is gone is it taken to be part of the recursion. */
    if (walk->end_sp < self->stack_low + ROOM_TO_LEAVE &&
        address >= self->base + (self->stack_low - self->base) / 2)
        return false;
    if (ts_within(ts_go_text.to_c, walk->end_pc)) {
        uintptr_t callee = walk->outermost ? walk->outermost : ts_context_callee(context);
        /* System code may have been reached by a tail call from the runtime's. */
        bool is_system = walk->system.address == walk->end_pc && !ts_is_own_code(callee);
        return !is_system && !serves_runtime(callee);
    }
    for (size_t i = 0; i < sizeof ts_go_text.from_c / sizeof *ts_go_text.from_c; i++)
        if (!walk->outermost && ts_within(ts_go_text.from_c[i], walk->end_pc))
            return true;
    return false;
}

bool ts_recover(ts_thread *self, uintptr_t address, ucontext_t *context, const ts_walk *walk) {
    if (!catches(self) || ts_forked || !(self->overflow.landing || ts_local.go_callbacks > 0))
        return false;
    bool has_room = address >= self->base && address < ts_local.stack_low;
    bool may_leave = walk->end == TS_AT_GUARDED_CALL ||
                     (walk->end == TS_AT_GO && may_panic(self, address, context, walk));
    if (!may_leave) /* a page further on, the thread may be in a better place */
        return has_room && move_limit(self, address);

    *ts_trace_of(self) = walk->trace;
    self->overflow.go_sp = walk->end == TS_AT_GO ? walk->end_sp : 0;
    if (walk->system.address)
        return has_room && walk->system.span.low >= self->base && move_limit(self, self->base) &&
               (self->overflow.diverted = ts_divert(context, walk->system));

    uintptr_t sp = walk->end_sp < self->stack_low ? walk->end_sp : self->stack_low;
    *ts_context_sp(context) = sp;
    *ts_context_pc(context) = (uintptr_t)ts_overflow_stub;
    return move_limit(self, self->base);
}

/* ---- Leaving, back on the thread's own stack ---- */

static __attribute__((noreturn)) void give_up(const ts_thread *self) {
    ts_report_overflow(self, ts_trace_of(self));
    signal(SIGSEGV, SIG_DFL);
    raise(SIGSEGV);
    __builtin_trap();
}

static void panic_in_go(void) {
    ts_thread *self = ts_local.self;
    close_reserve(self); /* now, since the user's own code may recover and carry on */
    self->overflow.undelivered = true;
    __atomic_add_fetch(&ts_open_reserves, 1, __ATOMIC_RELAXED);
    tsGoOverflowPanic(self);
    give_up(self);
}

__attribute__((weak, visibility("default"))) void __asan_handle_no_return(void);

__attribute__((used)) void ts_leave_frames(void) {
    ts_thread *self = ts_local.self;
    if (!self->overflow.go_sp)
        _longjmp(*(jmp_buf *)self->overflow.landing, 1);
    if (__asan_handle_no_return)
        __asan_handle_no_return();
    enum { RED_ZONE = 128 };
    ts_call_at(self->overflow.go_sp - RED_ZONE, panic_in_go);
}

void ts_rearm(void) {
    ts_thread *self = ts_local.self;
    if (!catches(self))
        return;
    if (self->overflow.undelivered) /* the C function is marked `#cgo nocallback` */
        give_up(self);
    close_reserve(self);
}

__attribute__((noinline, noclone)) void *ts_invoke(thread_fn fn, void *arg) {
    void *result = fn(arg);
    __asm__ volatile("" : "+r"(result)); /* no tail call */
    return result;
}

static __attribute__((noinline)) bool overflows(thread_fn fn, void *arg, void *volatile *result) {
    jmp_buf landing;
    ts_local.self->overflow.landing = &landing;
    if (_setjmp(landing))
        return true;
    *result = ts_invoke(fn, arg);
    return false;
}

static void end_catching(void *outer_landing) {
    ts_local.self->overflow.landing = outer_landing;
    close_reserve(ts_local.self);
}

/* Popping the cleanup handler also drops those of the abandoned frames from glibc's chain. */
static __attribute__((noinline)) void *call_catching(ts_thread *self, thread_fn fn, void *arg) {
    void *volatile result = NULL;
    volatile bool overflowed;
    void *volatile outer_landing = self->overflow.landing;
    if (!outer_landing)
        ts_handle_faults(); /* the host may have installed a handler since */
    pthread_cleanup_push(end_catching, outer_landing);
    overflowed = overflows(fn, arg, &result);
    pthread_cleanup_pop(1);
    if (overflowed)
        TS_GO(tsGoOverflowed);
    return result;
}

void *ts_guarded_call(thread_fn fn, void *arg) {
    return catches(ts_local.self) ? call_catching(ts_local.self, fn, arg) : ts_invoke(fn, arg);
}
