/* Entering Go, and taking the steps that it answers with. */
#include <errno.h>
#include <stdlib.h>

#include "_cgo_export.h"
#include "ts_checkers.h"
#include "ts_step.h"

/* Go runs its scheduler and libc calls on the caller's stack, and dies if that runs out. */
enum { STACK_FOR_GO = 12 * 1024 };

/* glibc's signal for pthread_cancel can arrive after the wait that it was meant for. */
#define HELD_IN_GO (TS_HOST_SIGNALS | TS_SIGNAL(32))

/* A host's handler without SA_ONSTACK would run on Go's small stack and write past it, so signals
 * wait while the thread is in Go. A thread's first entry unblocks some of them, and is therefore an
 * empty one. It also leaves Go this mask as the one to put back at the thread's end. */
static void enter_go(ts_step *step) {
    step->signal_mask = ts_mask_signals(SIG_BLOCK, HELD_IN_GO);
    ts_checkers_enter_go();
    if (!ts_local.bound) {
        tsGoBind();
        ts_mask_signals(SIG_SETMASK, step->signal_mask | HELD_IN_GO);
        ts_local.bound = true;
    }
}

static void leave_go(const ts_step *step) {
    ts_checkers_leave_go();
    if (~step->signal_mask & HELD_IN_GO)
        ts_mask_signals(SIG_SETMASK, step->signal_mask);
}

static uintptr_t room(void) {
    return (uintptr_t)__builtin_frame_address(0) - ts_local.stack_low;
}

bool ts_can_enter(void) {
    return !ts_forked && room() >= 2 * STACK_FOR_GO;
}

int ts_enter(ts_step *step) {
    if (ts_forked)
        return ts_error_static(ENOTSUP, "this call does not work in a forked child");
    if (room() < STACK_FOR_GO)
        return ts_error_static(ENOMEM, "too little is left of the calling thread's stack");
    *step = (ts_step){.local = &ts_local, .saved_errno = errno};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &step->cancel_state);
    enter_go(step);
    return 0;
}

/* The two steps that block are cancellation points, if the caller had cancellation on. */
static uintptr_t block(const ts_step *step) {
    pthread_setcancelstate(step->cancel_state, NULL);
    bool done = step->kind == TS_JOIN ? ts_join((ts_thread *)step->args[0])
                                      : ts_wait_while(&ts_local.bell, 0, step->deadline);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    return done;
}

static void *call_hook(void *arg) {
    const ts_step *step = arg;
    ((void (*)(void *))step->fn)((void *)step->args[0]);
    return NULL;
}

/* A job finds the thread as a new one would be, and takes a cancellation meant for it along. */
static uintptr_t run_job(thread_fn fn, void *arg) {
    ts_local.self->outcome = THREAD_OUTCOME_NONE;
    ts_state_reset();
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
    void *result = ts_guarded_call(fn, arg);
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
    pthread_testcancel();
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    return (uintptr_t)result;
}

static uintptr_t take(ts_step *step) {
    void *first = (void *)step->args[0];
    switch (step->kind) {
    case TS_ALLOCATE:
        return (uintptr_t)((void *(*)(void *, size_t, size_t))step->fn)(first, step->args[1],
                                                                        step->args[2]);
    case TS_FREE:
        ((void (*)(void *, void *, size_t))step->fn)(first, (void *)step->args[1], step->args[2]);
        return 0;
    case TS_HOOK:
        return (uintptr_t)call_hook(step);
    case TS_NOTIFY:
        ((void (*)(void *, int))step->fn)(first, (int)step->args[1]);
        return 0;
    case TS_CALL:
        return run_job((thread_fn)step->fn, first);
    case TS_FINALIZE:
        return run_job(call_hook, step);
    case TS_ENDINGS:
        ts_run_endings(ts_local.self);
        return 0;
    case TS_EXIT:
        exit((int)step->args[0]);
    default:
        return block(step);
    }
}

static void reply(ts_step *step) {
    if (ts_forked) { /* a callback forked, and this is the child */
        step->kind = TS_DONE;
        step->status = ts_error_static(ENOTSUP, "this call cannot go on in a forked child");
        return;
    }
    enter_go(step);
    tsGoContinue(step);
    leave_go(step);
}

static void take_steps(ts_step *step);

/* This runs a second time if one of its own steps ends the thread again. */
static void abandon(void *arg) {
    ts_step *step = arg;
    if (step->kind == TS_DONE)
        return;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    step->cancel_state = PTHREAD_CANCEL_DISABLE;
    step->abandoned = true;
    step->value = 0;
    ts_checkers_unwound();
    reply(step);
    take_steps(step);
}

static __attribute__((noinline)) void take_or_abandon(ts_step *step) {
    pthread_cleanup_push(abandon, step);
    step->value = take(step);
    pthread_cleanup_pop(0);
}

static void take_steps(ts_step *step) {
    while (step->kind != TS_DONE) {
        take_or_abandon(step);
        reply(step);
    }
}

int ts_finish(ts_step *step) {
    leave_go(step);
    take_steps(step);
    errno = step->saved_errno;
    pthread_setcancelstate(step->cancel_state, NULL);
    return step->status;
}

static void go_first(ts_step *step, uintptr_t ticket) {
    step->ticket = ticket;
    tsGoContinue(step);
}

int ts_operate(uintptr_t ticket) {
    return TS_GO(go_first, ticket);
}

void *ts_serve(void *ticket) {
    if (ts_local.self)
        ts_local.self->arg = 0; /* the ticket is spent */
    ts_operate((uintptr_t)ticket);
    return NULL;
}
