/* Entering Go, and taking the steps that it answers with. */
#include <errno.h>
#include <signal.h>

#include "_cgo_export.h"
#include "ts_step.h"

/* Go runs its scheduler and libc calls on the caller's stack, and dies if that runs out. */
enum { STACK_FOR_GO = 12 * 1024 };

/* A thread's first entry unblocks some signals for good, and at the thread's end Go puts back the
 * mask that it found. So make that entry with everything blocked, and restore the mask after. */
static void bind_to_go(void) {
    sigset_t before;
    ts_block_signals(&before);
    tsGoBind();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    ts_local.bound = true;
}

int ts_enter(ts_step *step) {
    if (ts_forked)
        return ts_error_static(ENOTSUP, "this call does not work in a forked child");
    uintptr_t room = (uintptr_t)step - ts_local.stack_low;
    if (room < STACK_FOR_GO)
        return ts_error_static(ENOMEM, "too little is left of the calling thread's stack");
    *step = (ts_step){.local = &ts_local, .saved_errno = errno};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &step->cancel_state);
    ts_checkers_enter_go();
    if (!ts_local.bound)
        bind_to_go();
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

static uintptr_t take(const ts_step *step) {
    void *first = (void *)step->args[0];
    switch (step->kind) {
    case TS_ALLOCATE:
        return (uintptr_t)((void *(*)(void *, size_t, size_t))step->fn)(first, step->args[1],
                                                                        step->args[2]);
    case TS_FREE:
        ((void (*)(void *, void *, size_t))step->fn)(first, (void *)step->args[1], step->args[2]);
        return 0;
    default:
        return block(step);
    }
}

static void reply(ts_step *step) {
    ts_checkers_enter_go();
    if (ts_forked) { /* a callback forked, and this is the child */
        step->kind = TS_DONE;
        step->status = ts_error_static(ENOTSUP, "this call cannot go on in a forked child");
        return;
    }
    tsGoContinue(step);
}

static void abandon(void *arg) {
    ts_step *step = arg;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    step->cancel_state = PTHREAD_CANCEL_DISABLE;
    step->abandoned = true;
    step->value = 0;
    reply(step);
    ts_finish(step);
}

static __attribute__((noinline)) void take_or_abandon(ts_step *step) {
    pthread_cleanup_push(abandon, step);
    step->value = take(step);
    pthread_cleanup_pop(0);
}

int ts_finish(ts_step *step) {
    for (ts_checkers_leave_go(); step->kind != TS_DONE; ts_checkers_leave_go()) {
        take_or_abandon(step);
        reply(step);
    }
    errno = step->saved_errno;
    pthread_setcancelstate(step->cancel_state, NULL);
    return step->status;
}

static void go_first(ts_step *step, void *ticket) {
    step->ticket = (uintptr_t)ticket;
    if (ts_local.self)
        ts_local.self->arg = 0; /* the ticket is spent */
    tsGoContinue(step);
}

void *ts_serve(void *ticket) {
    TS_GO(go_first, ticket);
    return NULL;
}
