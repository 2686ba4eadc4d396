/* threadshim: native threads with a managed life.
 *
 * Rules for every function, unless its own comment says otherwise:
 *
 * Errors.  A function that returns a status gives 0 or an errno value and leaves errno alone.
 *     thread_last_error() then has the cause in words. A call that fails has started nothing and
 *     holds nothing. These codes can come from any of them:
 *       EINVAL   a NULL or malformed argument
 *       ESRCH    a handle that is stale, was never issued, or is of another kind
 *       ENOTSUP  the process is a forked child, where only crt_* and the functions marked
 *                "fork-safe" work
 *       ENOMEM   no memory, or less than 12 KiB left of the caller's stack
 * Thread safety.  Any thread may call any function at any time, but not from a signal handler.
 *     Only functions marked "cancellation point" act on pthread_cancel.
 * Ownership.  Strings and structs are copied before the call returns.
 * Handles.  All handles come from one sequence. They are never 0 and never reused.
 * Structs.  Each starts with its own size: initialize it with its *_INIT macro. A smaller, older
 *     size is accepted, and so is a larger one whose tail is zero (else E2BIG). Size 0 is EINVAL.
 *     Zero in any other field means the default.
 * Timeouts.  Milliseconds on the monotonic clock. 0 polls and THREAD_FOREVER has no limit.
 * Callbacks.  They may call this API. They must not longjmp or throw past their caller.
 */
#ifndef THREADSHIM_H
#define THREADSHIM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* The version of this header. threadshim_version() gives that of the library. */
#define THREADSHIM_VERSION "1.0.0"

#define THREAD_FOREVER (-1)

typedef uint64_t thread_handle;
/* 0 stands for the caller's current group, else the process's default one. */
typedef uint64_t thread_group_handle;
typedef void *(*thread_fn)(void *arg);

/* ---- Starting and ending ---------------------------------------------------------------- */

enum thread_flag {
    /* Start as if thread_release had been called: nobody has to join the thread. */
    THREAD_AUTO_RELEASE = 1,
    /* The default for attached threads. */
    THREAD_BACKGROUND = 2,
    /* The default for created threads. */
    THREAD_FOREGROUND = 4,
    /* Make the thread, but hold its function back until thread_resume. */
    THREAD_SUSPENDED = 8,
    /* Leave nothing of the stack's contents in the process once the thread has ended. */
    THREAD_SCRUB_STACK = 64
};

/* A source of stack memory. The context must stay valid until every block has been freed.
 *
 * `allocate` runs on the creating thread. It returns `size` readable and writable bytes at a
 * multiple of `alignment`, or NULL, which fails the start with ENOMEM. The size covers the guard,
 * the thread-local storage and a signal stack as well. A block that cannot be guarded (it is
 * misaligned, or mprotect refuses it) is freed at once; the thread then gets one of the library's
 * stacks and thread_stats.allocator_fallbacks goes up.
 *
 * `free` gets each block back once, unprotected, after its thread is dead and before any wait for
 * that thread returns. It may run on any thread, and must not wait for another thread to end. */
typedef struct thread_stack_allocator {
    void *(*allocate)(void *context, size_t size, size_t alignment);
    void (*free)(void *context, void *base, size_t size);
    void *context;
} thread_stack_allocator;

typedef struct thread_options {
    uint32_t size;
    uint32_t flags; /* enum thread_flag */
    /* At most 255 bytes. ps, top and gdb show the first 15. */
    const char *name;
    /* Bytes that the function can use: from 32 KiB (less is raised) to 64 GiB. Thread-local
     * storage and the guard come on top. Default: the stack size of a default pthread. */
    size_t stack_size;
    /* Bytes below the stack that fault when touched, at most 64 GiB. Default: 64 KiB. */
    size_t guard_size;
    /* A name as for crt_setlocale. Default: follow the global locale. */
    const char *locale;
    thread_group_handle group;
    /* Default: the library maps the stack, and keeps it warm for the next thread. */
    const thread_stack_allocator *allocator;
} thread_options;
#define THREAD_OPTIONS_INIT                                                                        \
    { sizeof(thread_options), 0, NULL, 0, 0, NULL, 0, NULL }

/* Runs fn(arg) on a new pthread with a guarded stack and its own C-runtime state. NULL options
 * mean the defaults. The thread inherits what a pthread would, with the fault signals unblocked,
 * and may end by returning, thread_exit, pthread_exit or cancellation. Its stack and state are
 * reclaimed within a second of that, whether or not anybody waits.
 *
 * *out is set before the thread starts, and is 0 after a failure. The caller owns the handle and
 * gives it up with thread_join or thread_release. With THREAD_AUTO_RELEASE, `out` may be NULL.
 *
 * EINVAL  an unknown flag or locale, a name or size over its limit
 * ENOMEM  no memory, address space or mappings for the stack
 * EAGAIN  the system has no more threads */
int thread_create(thread_handle *out, const thread_options *options, thread_fn fn, void *arg);

/* Adopts the calling thread: it gets a handle (see thread_self) and C-runtime state. Attaches
 * nest, also on a created thread. A locale lasts until the matching detach; a name counts in the
 * outermost attach only. The host still owns the thread, so its handle is never joined or
 * released. A thread that ends while attached is detached for you.
 *
 * EINVAL  as for thread_create, or an option that only a new thread can have */
int thread_attach(const thread_options *options);

/* Undoes the innermost attach. The last one frees the state, makes the handle stale, and gives
 * the thread its earlier locale and name back.
 *
 * EINVAL  there is no attach to undo */
int thread_detach(void);

/* Ends the calling thread, whoever started it. Cleanup handlers and C++ destructors run as for
 * pthread_exit, and a joiner gets `result`. Fork-safe. */
__attribute__((__noreturn__)) void thread_exit(void *result);

/* The calling thread's handle, or 0 if it was neither created nor attached. The handle is
 * borrowed: this call adds nothing to release. Cannot fail. Fork-safe. */
thread_handle thread_self(void);

/* Lets a THREAD_SUSPENDED thread run. Does nothing to one that is not suspended. */
int thread_resume(thread_handle thread);

/* ---- Waiting ------------------------------------------------------------------------------ */

/* Waits until the thread has ended: its destructors have run, its stack and state are back, and
 * the counters say so. An attached thread ends with its last detach. Any number of threads may
 * wait, and the handle stays valid. Cancellation point.
 *
 * ETIMEDOUT  it has not ended yet
 * EDEADLK    it is the caller, or is itself waiting without limit for the caller */
int thread_wait(thread_handle thread, int64_t timeout_ms);

/* Waits as thread_wait does, stores the thread's result unless `result` is NULL, and releases the
 * handle. Cancellation point: a joiner that is cancelled leaves the thread joinable.
 *
 * ECANCELED  the thread was cancelled; the result is NULL and the handle is released
 * EDEADLK    as for thread_wait
 * EINVAL     the thread is attached, or another thread is joining it
 * ESRCH      the handle was already joined or released */
int thread_join(thread_handle thread, void **result);

/* Gives the handle up without waiting, as pthread_detach does. It can no longer be joined, but
 * until the thread ends it still names the thread in other calls.
 *
 * EINVAL, ESRCH  as for thread_join */
int thread_release(thread_handle thread);

/* Stores a descriptor that becomes readable, and stays so, once the thread has ended. It is
 * close-on-exec. The caller owns it and may close it at any time. *fd is -1 after a failure.
 *
 * EMFILE, ENFILE  no more descriptors */
int thread_open_fd(thread_handle thread, int *fd);

/* ---- Looking at threads ------------------------------------------------------------------- */

enum thread_role {
    THREAD_ROLE_SECONDARY = 1, /* made by thread_create */
    THREAD_ROLE_ATTACHED = 2   /* a host's thread */
};

enum thread_state {
    THREAD_STATE_SUSPENDED = 1,
    THREAD_STATE_RUNNING = 2,
    THREAD_STATE_ENDING = 3, /* its function is over; destructors may still run */
    THREAD_STATE_ENDED = 4
};

enum thread_outcome {
    THREAD_OUTCOME_NONE = 0, /* not ended yet */
    THREAD_OUTCOME_RETURNED = 1,
    THREAD_OUTCOME_EXITED = 2, /* by thread_exit or pthread_exit */
    THREAD_OUTCOME_CANCELLED = 3
};

typedef struct thread_info {
    uint32_t size;
    uint32_t flags; /* enum thread_flag, as they stand now */
    thread_handle handle;
    uint32_t role;    /* enum thread_role */
    uint32_t state;   /* enum thread_state */
    uint32_t outcome; /* enum thread_outcome */
    int32_t tid;      /* the kernel's id, as ps and gdb show it */
    /* Its pthread_t, valid only while you know that the thread lives. Never pthread_join it. */
    uint64_t pthread;
    uint64_t age_ms; /* from its start until now, or until its end */
    void *result;
    /* Bounds of all its frames, with the guard below stack_low. NULL once it has ended. */
    void *stack_low;
    void *stack_high;
    size_t stack_size; /* what its function can use */
    size_t guard_size; /* 0 for an attached thread */
    char name[256];
} thread_info;
#define THREAD_INFO_INIT                                                                           \
    { sizeof(thread_info), 0, 0, 0, 0, 0, 0, 0, 0, NULL, NULL, NULL, 0, 0, "" }

/* Fills *info with a snapshot of the thread. */
int thread_get_info(thread_handle thread, thread_info *info);

/* `live` counts what exists now, `peak` the most at once, and `total` all since the start. */
typedef struct thread_stats {
    uint32_t size;
    uint32_t reserved;
    uint64_t threads_live, threads_peak, threads_total; /* created and attached */
    uint64_t stacks_live, stacks_peak, stacks_total;    /* held by a thread */
    uint64_t states_live, states_peak, states_total;    /* C-runtime blocks, on any thread */
    uint64_t handles_live;                              /* of every kind */
    uint64_t stacks_cached;                             /* mapped and waiting for a thread */
    uint64_t stacks_reused;                             /* starts that found a cached stack */
    uint64_t allocator_fallbacks;                       /* blocks that could not be guarded */
} thread_stats;
#define THREAD_STATS_INIT                                                                          \
    { sizeof(thread_stats), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0 }

/* Fills *stats with the counters of the whole process. */
int thread_get_stats(thread_stats *stats);

/* Reclaims the threads that are dead and unmaps every cached stack, now rather than within
 * seconds. It waits for no running thread. */
int thread_trim(void);

/* Bytes left on the calling thread's stack, on any thread. 0 while the caller runs on another
 * stack, such as a coroutine's. Cannot fail. Fork-safe. */
size_t thread_stack_remaining(void);

/* The cause of this thread's last failed call, or "". The library owns the text, which lasts
 * until this thread's next failure or its end. Fork-safe. */
const char *thread_last_error(void);

/* The library's version, as a static string such as "1.0.0". Cannot fail. Fork-safe. */
const char *threadshim_version(void);

/* ---- The per-thread C runtime ---------------------------------------------------------------
 *
 * These touch only the calling thread's state. On a thread that has none they make it, and it is
 * freed when that thread ends. */

/* The address of this thread's errno, which is libc's own. Cannot fail. */
int *crt_errno(void);

/* strtok, with its position kept per thread. With a NULL `text` and no earlier one, or with NULL
 * `delimiters`, it returns NULL. The caller owns the text, which is changed in place. */
char *crt_strtok(char *text, const char *delimiters);

enum { CRT_RAND_MAX = 32767 };

/* The next number of Microsoft's sequence, from 0 to CRT_RAND_MAX. Every thread starts with seed
 * 1. Cannot fail. */
int crt_rand(void);

/* Seeds this thread's crt_rand. Cannot fail. */
void crt_srand(unsigned seed);

/* setlocale for this thread alone: printf, strtod, toupper and the rest of libc follow it. A NULL
 * name only asks, and "" takes the locale from the environment. Returns the category's locale
 * name, which the library owns until this thread's next call. An unknown category or a locale
 * that is not installed gives NULL, sets thread_last_error() and changes nothing. */
const char *crt_setlocale(int category, const char *name);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
