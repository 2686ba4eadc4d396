/* The C half of a managed thread. Implemented in cshim. */
#ifndef TS_THREAD_H
#define TS_THREAD_H

#include <pthread.h>
#include <signal.h>

#include "threadshim.h"
#include "ts_overflow.h"
#include "ts_state.h"

enum { TS_GATE_OPEN, TS_GATE_SHUT, TS_GATE_DROPPED };

/* Bits of ts_thread.phase. Whoever sets the second of them wakes the reaper. */
enum {
    TS_FINISHED = 1, /* the thread has been through the exit funnel */
    TS_WATCHED = 2   /* somebody relies on the reaper to see its end promptly */
};

/* Go fills this in before the thread starts and frees it once the thread is dead or detached.
 * Users' values are integers here, since Go's collector rejects pointers such as (void *)1. */
typedef struct ts_thread {
    thread_handle handle;
    uintptr_t fn, arg;
    uintptr_t on_start, on_start_arg, on_end, on_end_arg; /* the group's hooks */
    bool returns_int;                                     /* fn is a main function */
    uint64_t signal_mask;
    ts_state *state;

    uintptr_t guard_low;             /* the guard ends where the pthread's stack begins */
    uintptr_t base;                  /* of the pthread's stack */
    uintptr_t stack_low, stack_high; /* the usable stack, and above it thread-local storage */
    uintptr_t signal_low, signal_high;
    uintptr_t first_frame; /* where the function's own use of the stack begins */
    ts_overflow overflow;

    pthread_t id;
    int32_t tid;
    uint32_t gate; /* a futex */
    uint32_t stop; /* a futex: whether a stop is requested */
    uint32_t phase;
    uint32_t outcome; /* enum thread_outcome, as far as the thread itself knows it */
    uintptr_t result;
    struct ts_thread *next_finished;

    struct ts_ending *endings; /* at-exit callbacks and user data, the latest first */
    bool endings_ran;
    bool started; /* the start hook was due, so the end hook is too */
    bool failed;  /* Go has a failure to act on */

    struct ts_lane *lane; /* the one that it began in, or NULL */
    bool off_lanes;       /* what it starts or waits for is Go's business */

    bool attached;
    uint32_t scopes; /* attaches that are still to be undone */
    ts_locale_scope host_locale;
    char host_name[16];

    char name[256];
} ts_thread;

/* What every thread has, managed or not. */
typedef struct ts_locals {
    ts_thread *self;
    uintptr_t stack_low, stack_high; /* 0 until known */
    uint32_t bell;                   /* the futex that it parks on */
    uint8_t lane;                    /* 0 until Go has given it one */
    bool bound;                      /* it has entered Go before */
    bool in_destructors;
    uint32_t go_callbacks; /* how many ts_call_go frames are on its stack */
} ts_locals;
extern TS_THREAD_LOCAL ts_locals ts_local;

/* thread.c */
ts_thread *ts_thread_new(void);
void ts_thread_free(ts_thread *thread);
int ts_spawn(ts_thread *thread);
bool ts_join(ts_thread *thread);
bool ts_try_join(ts_thread *thread);
int32_t ts_tid_of(pthread_t id);
ts_thread *ts_self(void);
void ts_show_name(const char *name);

/* exit.c */
extern ts_thread *ts_finished;
extern uint32_t ts_report_at_exit;
void ts_funnel(void *unused);
__attribute__((noreturn)) void ts_exit(void *result, bool failed);
__attribute__((noreturn)) void ts_die(const char *why);

/* endings.c */
int ts_add_ending(const void *key, void *value, void (*fn)(void *));
int ts_add_ending_at(uintptr_t fn, uintptr_t arg); /* for Go, whose argument is no pointer */
void *ts_find_data(const void *key);
void ts_run_endings(ts_thread *self);

/* callback.c: C functions that run the Go function which a handle names. */
void *ts_call_go(void *handle);
void ts_call_go_hook(void *handle);
void ts_call_go_with_code(void *handle, int code);

/* attach.c */
ts_thread *ts_adopt(thread_handle handle, const char *name, size_t name_length);
void ts_disown(void);

/* reaper.c */
typedef struct ts_reaper_link {
    uint32_t *bell;
    uint32_t asleep; /* it will not look again soon unless it is rung */
} ts_reaper_link;
extern ts_reaper_link ts_reaper;
int ts_reaper_start(uintptr_t ticket, size_t stack_size, size_t *used_at_start);
void ts_reaper_ring(void);

/* host.c */
typedef struct ts_host {
    size_t tls_size, tls_alignment, minimum_stack, minimum_signal_stack;
    bool executable_stacks;
} ts_host;
extern bool ts_forked;
ts_host ts_host_survey(void);
size_t ts_default_stack_size(void);
void ts_learn_stack(void);
size_t ts_stack_remaining(void);

/* wait.c */
enum { TS_NO_DEADLINE = -1 };
int64_t ts_now(void);
/* Blocks while *word is `value`, until a deadline in ts_now's nanoseconds; false if that passed.
 * A cancellation point. */
bool ts_wait_while(uint32_t *word, uint32_t value, int64_t deadline);
void ts_wake(uint32_t *word);

/* signals.c */
/* Masks are the kernel's: bit n - 1 stands for signal n. */
#define TS_SIGNAL(n) ((uint64_t)1 << ((n)-1))
/* A fault that arrives while its signal is blocked kills the process without any handler. */
#define TS_FAULT_SIGNALS                                                                           \
    (TS_SIGNAL(SIGSEGV) | TS_SIGNAL(SIGBUS) | TS_SIGNAL(SIGFPE) | TS_SIGNAL(SIGILL) |              \
     TS_SIGNAL(SIGTRAP) | TS_SIGNAL(SIGSYS))
/* All that can be blocked, but for faults and the two that glibc keeps for itself. */
#define TS_HOST_SIGNALS                                                                            \
    (~(TS_FAULT_SIGNALS | TS_SIGNAL(SIGKILL) | TS_SIGNAL(SIGSTOP) | TS_SIGNAL(32) | TS_SIGNAL(33)))
/* sigprocmask that returns the earlier mask. */
uint64_t ts_mask_signals(int how, uint64_t mask);
void ts_prepare_signals(const ts_thread *self);

/* checkers.c: what valgrind and the sanitizers must be told. */
bool ts_under_valgrind(void);
void ts_checkers_recycle(uintptr_t low, size_t size);
size_t ts_checkers_minimum_stack(void);
void ts_checkers_enter_go(void);
void ts_checkers_leave_go(void);
void ts_checkers_publish(void);
void ts_checkers_observe(void);

#endif
