/* Starting a pthread, and learning that it is dead. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>

#include "ts_checkers.h"
#include "ts_thread.h"

TS_THREAD_LOCAL ts_locals ts_local;

ts_thread *ts_thread_new(void) {
    /* Not calloc, which passes glibc's per-thread cache by. The barrier keeps GCC from fusing the
     * two calls into one. */
    ts_thread *thread = malloc(sizeof *thread);
    __asm__("" : "+r"(thread));
    if (thread)
        memset(thread, 0, offsetof(ts_thread, name) + 1);
    ts_checkers_keep(thread);
    return thread;
}

void ts_thread_free(ts_thread *thread) {
    free(thread);
}

/* The kernel's clock ids encode the thread id, so this needs no system call, and works on a
 * thread that has not run yet. 0 for a dead one. */
int32_t ts_tid_of(pthread_t id) {
    clockid_t clock;
    return pthread_getcpuclockid(id, &clock) == 0 ? ~(clock >> 3) : 0;
}

ts_thread *ts_self(void) {
    return ts_local.self;
}

void ts_show_name(const char *name) {
    char shown[16] = "";
    size_t length = strnlen(name, sizeof shown - 1);
    while (length > 0 && (name[length] & 0xc0) == 0x80) /* not in the middle of a character */
        length--;
    prctl(PR_SET_NAME, memcpy(shown, name, length));
}

static void *call_function(void *arg) {
    ts_thread *self = arg;
    self->started = true;
    if (self->on_start)
        ((void (*)(void *))self->on_start)((void *)self->on_start_arg);
    errno = 0;
    __atomic_store_n(&self->first_frame, (uintptr_t)__builtin_frame_address(0), __ATOMIC_RELAXED);
    if (self->returns_int)
        return (void *)(intptr_t)((int (*)(void *))self->fn)((void *)self->arg);
    return ((thread_fn)self->fn)((void *)self->arg);
}

static void run(ts_thread *self) {
    ts_wait_while(&self->gate, TS_GATE_SHUT, TS_NO_DEADLINE);
    if (__atomic_load_n(&self->gate, __ATOMIC_ACQUIRE) == TS_GATE_DROPPED) {
        self->outcome = THREAD_OUTCOME_CANCELLED;
        return;
    }
    ts_checkers_observe(); /* what the resumer wrote */
    void *result = ts_guarded_call(call_function, self);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE,
                           NULL); /* or an asynchronous one skips the funnel */
    if (self->outcome == THREAD_OUTCOME_NONE) {
        self->result = (uintptr_t)result;
        self->outcome = THREAD_OUTCOME_RETURNED;
    }
}

static void *trampoline(void *arg) {
    ts_thread *self = arg;
    ts_local.self = self;
    ts_local.stack_low = self->stack_low;
    ts_local.stack_high = self->stack_high;
    __atomic_store_n(&self->tid, ts_tid_of(pthread_self()), __ATOMIC_RELAXED);
    ts_state_install(self->state);
    ts_prepare_signals(self);
    if (self->name[0])
        ts_show_name(self->name);

    pthread_cleanup_push(ts_funnel, NULL);
    run(self);
    pthread_cleanup_pop(1);
    return (void *)self->result;
}

int ts_spawn(ts_thread *thread) {
    pthread_attr_t attr;
    int code = pthread_attr_init(&attr);
    if (code)
        return code;
    ts_checkers_recycle(thread->base, thread->stack_high - thread->base);
    code = pthread_attr_setstack(&attr, (void *)thread->base, thread->stack_high - thread->base);
    if (!code)
        code = pthread_create(&thread->id, &attr, trampoline, thread);
    pthread_attr_destroy(&attr);
    int32_t tid = code ? 0 : ts_tid_of(thread->id);
    if (tid)
        __atomic_store_n(&thread->tid, tid, __ATOMIC_RELAXED);
    return code;
}

/* Only pthread_exit and cancellation leave the outcome for the joiner to find. */
static bool note_death(ts_thread *thread, void *result) {
    if (thread->outcome == THREAD_OUTCOME_NONE) {
        bool cancelled = result == PTHREAD_CANCELED;
        thread->outcome = cancelled ? THREAD_OUTCOME_CANCELLED : THREAD_OUTCOME_EXITED;
        thread->result = cancelled ? 0 : (uintptr_t)result;
    }
    ts_checkers_publish();
    return true;
}

bool ts_join(ts_thread *thread) {
    void *result;
    return ts_checkers_allow_join() && pthread_join(thread->id, &result) == 0 &&
           note_death(thread, result);
}

bool ts_try_join(ts_thread *thread) {
    /* A thread that called pthread_detach on itself cannot be joined. Its descriptor is in our
     * memory all the same, and the kernel clears the id there when the thread is gone. */
    void *result = NULL;
    int code =
        ts_checkers_allow_try_join(thread->id) ? pthread_tryjoin_np(thread->id, &result) : EINVAL;
    bool dead = code == 0 || (code != EBUSY && ts_tid_of(thread->id) == 0);
    return dead && note_death(thread, result);
}
