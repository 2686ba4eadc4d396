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
#include <time.h>
#include <wchar.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* The version of this header. threadshim_version() gives that of the library. */
#define THREADSHIM_VERSION "1.0.0"

#define THREAD_FOREVER (-1)

typedef uint64_t thread_handle;
typedef uint64_t thread_call_handle;
/* 0 stands for the caller's current group, else the process's default one. */
typedef uint64_t thread_group_handle;
typedef void *(*thread_fn)(void *arg);

/* ---- Starting and ending ---------------------------------------------------------------- */

enum thread_flag {
    /* Start as if thread_release had been called: nobody has to join the thread. */
    THREAD_AUTO_RELEASE = 1,
    /* A shutdown asks it to stop and waits only briefly. The default for attached threads. */
    THREAD_BACKGROUND = 2,
    /* A shutdown waits for it. The default for created threads. */
    THREAD_FOREGROUND = 4,
    /* Make the thread, but hold its function back until thread_resume. */
    THREAD_SUSPENDED = 8,
    /* A stack overflow fails the thread, where that is safe, and spares the process. The frames
     * that are abandoned run no destructors: their memory leaks and their locks stay held. */
    THREAD_CATCH_OVERFLOW = 16,
    /* Keep the thread's peak stack use, for thread_info.stack_peak. It starts on a cold stack. */
    THREAD_MEASURE_STACK = 32,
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
     * storage and the guard come on top. Default: the environment's THREADSHIM_STACK_SIZE, else
     * the stack size of a default pthread. */
    size_t stack_size;
    /* Bytes below the stack that fault when touched, at most 64 GiB. Default: 64 KiB. */
    size_t guard_size;
    /* A name as for crt_setlocale. Default: follow the global locale. */
    const char *locale;
    /* Its group, whose default options fill the fields that are zero here. */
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
 * EINVAL     an unknown flag or locale, a name or size over its limit
 * ENOMEM     no memory, address space or mappings for the stack
 * EAGAIN     the system has no more threads, or the group is at its cap
 * ESHUTDOWN  the group is closed */
int thread_create(thread_handle *out, const thread_options *options, thread_fn fn, void *arg);

/* Adopts the calling thread: it gets a handle (see thread_self) and C-runtime state. Attaches
 * nest, also on a created thread. Each is a scope in a group, and the innermost is the current
 * group. A locale lasts until the matching detach; a name counts in the outermost attach only. The
 * host still owns the thread, so its handle is never joined or released. A thread that ends while
 * attached is detached for you.
 *
 * EINVAL             as for thread_create, or an option that only a new thread can have
 * EAGAIN, ESHUTDOWN  as for thread_create */
int thread_attach(const thread_options *options);

/* Undoes the innermost attach. The last one frees the state, makes the handle stale, and gives
 * the thread its earlier locale and name back.
 *
 * EINVAL  there is no attach to undo */
int thread_detach(void);

/* Ends the calling thread, whoever started it. Cleanup handlers and C++ destructors run as for
 * pthread_exit, and a joiner gets `result`. Fork-safe.
 *
 * On the process's main thread it shuts the default group down and calls exit(0). Inside a function
 * that the Go API runs, it ends that function and runs its deferred calls. With any other Go frame
 * beneath it, it aborts the process with a line that says why. */
__attribute__((__noreturn__)) void thread_exit(void *result);

/* Ends the calling thread as thread_exit does, but as failed: C's uncaught exception. A joiner gets
 * the message, and a failure that nobody collects is reported on stderr. On the process's main
 * thread it reports, runs the default group's exit hooks and calls exit(1). */
__attribute__((__noreturn__)) void thread_fail(const char *message);

/* Makes the calling thread, or the call or finalizer that it runs, count as failed once it ends.
 * For callers that must return. The first failure wins.
 *
 * EINVAL  the thread was neither created nor attached */
int thread_set_failure(const char *message);

/* Runs fn(arg) on the calling thread when it ends in any way, or at its last detach. The latest
 * callback runs first, and all run before the group's end hook. On a created thread that is before
 * the thread-local destructors. Callbacks may add more, for four rounds in all.
 *
 * EINVAL  the thread was neither created nor attached, or its callbacks have already run */
int thread_at_exit(void (*fn)(void *), void *arg);

/* Keeps a value for the calling thread under `key`, which is any address that you own. The
 * destructor, unless NULL, gets the value along with the thread_at_exit callbacks. A value that is
 * replaced, or removed with NULL, is the caller's again and is not destroyed.
 *
 * EINVAL  as for thread_at_exit */
int thread_set_data(const void *key, void *value, void (*destructor)(void *));

/* The calling thread's value under `key`, or NULL. Cannot fail. Fork-safe. */
void *thread_get_data(const void *key);

/* The calling thread's handle, or 0 if it was neither created nor attached. The handle is
 * borrowed: this call adds nothing to release. Cannot fail. Fork-safe. */
thread_handle thread_self(void);

/* Lets a THREAD_SUSPENDED thread run. Does nothing to one that is not suspended. */
int thread_resume(thread_handle thread);

/* ---- Waiting ------------------------------------------------------------------------------ */

/* Waits until the thread has ended: its destructors have run, its stack and state are back, and
 * the counters say so. An attached thread ends with its last detach. Any number of threads may
 * wait, and the handle stays valid. It also takes a thread_call_handle. Cancellation point.
 *
 * ETIMEDOUT  it has not ended yet
 * EDEADLK    it is the caller, or is itself waiting without limit for the caller */
int thread_wait(thread_handle thread, int64_t timeout_ms);

/* Waits as thread_wait does, stores the thread's result unless `result` is NULL, and releases the
 * handle. Cancellation point: a joiner that is cancelled leaves the thread joinable.
 *
 * ECANCELED   the thread was cancelled; the result is NULL and the handle is released
 * EOWNERDEAD  it failed; likewise, and thread_last_error() is the failure's text
 * EDEADLK     as for thread_wait
 * EINVAL      the thread is attached, or another thread is joining it
 * ESRCH       the handle was already joined or released */
int thread_join(thread_handle thread, void **result);

/* Gives the handle up without waiting, as pthread_detach does. It can no longer be joined, but
 * until the thread ends it still names the thread in other calls.
 *
 * EINVAL, ESRCH  as for thread_join */
int thread_release(thread_handle thread);

/* Stores a descriptor that becomes readable, and stays so, once the thread has ended. It is
 * close-on-exec. The caller owns it and may close it at any time. *fd is -1 after a failure. It
 * also takes a thread_call_handle.
 *
 * EMFILE, ENFILE  no more descriptors */
int thread_open_fd(thread_handle thread, int *fd);

/* ---- Stopping -------------------------------------------------------------------------------
 *
 * No thread is killed. A stop is a request, which the thread looks for or waits on. */

/* Asks the thread to stop. It cannot be taken back. Does nothing to a thread that has ended. */
int thread_request_stop(thread_handle thread);

/* Whether the calling thread, or a group that it is in, was asked to stop. Cannot fail.
 * Fork-safe. */
bool thread_stop_requested(void);

/* Sleeps for that long, whatever signals arrive. Cancellation point. Fork-safe.
 *
 * ECANCELED  a stop is requested */
int thread_sleep(int64_t ms);

/* As thread_open_fd, but readable once the thread is asked to stop or has ended. A thread adds it
 * to its poll set with thread_open_stop_fd(thread_self(), &fd). */
int thread_open_stop_fd(thread_handle thread, int *fd);

/* pthread_kill that cannot hit a dead thread or one that reuses its id.
 *
 * EINVAL  not a signal number
 * ESRCH   the thread has ended */
int thread_signal(thread_handle thread, int signal_number);

/* Makes the thread a background or a foreground one, in every group that it is in. A shutdown
 * that is under way follows the change.
 *
 * EINVAL  it is a helper, and those stay in the background */
int thread_set_background(thread_handle thread, bool background);

/* ---- Groups ---------------------------------------------------------------------------------
 *
 * A group is the set of threads that one owner shuts down together: a program, or one plugin among
 * several. New threads join their creator's current group. */

enum thread_group_flag {
    /* A failed thread or finalizer is reported and then acts as thread_request_exit(group, 1).
     * By default a failure ends only its thread. */
    THREAD_GROUP_EXIT_ON_FAILURE = 1
};

typedef struct thread_group_options {
    uint32_t size;
    uint32_t flags;   /* enum thread_group_flag */
    const char *name; /* for messages; at most 255 bytes */
    /* Defaults for its threads and helpers. Their flags add to a thread's own, and cannot be
     * THREAD_AUTO_RELEASE or THREAD_SUSPENDED. An attach takes only the locale and the choice of
     * foreground or background. */
    const thread_options *defaults;
    /* The most created and attached threads at once; helpers do not count. Default: no cap. */
    uint32_t max_threads;
    /* The most calls that run at once. One that waits in this API for a thread or call lends its
     * place to another helper. Default: twice the processors, and at least 4. */
    uint32_t max_helpers;
    /* How long a shutdown waits for background threads. Default: 1000. */
    int64_t grace_ms;
    /* Run on the thread itself as it enters and leaves the group, helpers too. */
    void (*on_start)(void *context);
    void (*on_end)(void *context);
    /* Takes the group's first exit request, on the thread that made it, in place of exit(). */
    void (*on_exit_request)(void *context, int exit_code);
    void *context;
} thread_group_options;
#define THREAD_GROUP_OPTIONS_INIT                                                                  \
    { sizeof(thread_group_options), 0, NULL, NULL, 0, 0, 0, NULL, NULL, NULL, NULL }

/* Makes a group; NULL options mean the defaults. The caller owns the handle and gives it up with
 * thread_group_release. *out is 0 after a failure.
 *
 * EINVAL  an unknown flag, or defaults that thread_create would refuse */
int thread_group_create(thread_group_handle *out, const thread_group_options *options);

/* Asks every thread of the group to stop, those that join it later too. */
int thread_group_request_stop(thread_group_handle group);

/* Waits for the foreground threads, including those that they start meanwhile. Then it closes the
 * group, cancels threads that were never resumed and calls that have not begun, asks the background
 * threads to stop, drains the finalizer, ends the helpers and runs the exit hooks. It never waits
 * for its caller, and can be called again. Cancellation point.
 *
 * 0          nothing of the group runs any more, so its owner's code can be unloaded
 * EBUSY      only background threads outlasted the grace; they keep their stacks
 * ETIMEDOUT  foreground threads, finalizers or exit hooks outlasted the timeout
 * EDEADLK    there is no timeout, and a foreground thread waits without limit for the caller
 * After these errors, thread_last_error() names who is left. */
int thread_group_shutdown(thread_group_handle group, int64_t timeout_ms);

/* Gives the handle up. The group lasts while it has threads. Shut it down first, or its exit hooks
 * never run.
 *
 * EINVAL  it is the default group, or 0 */
int thread_group_release(thread_group_handle group);

/* Adds an exit hook. Each runs once, the latest first, on the thread that shuts the group down or
 * carries out its exit request.
 *
 * ESHUTDOWN  the hooks have already run */
int thread_group_at_exit(thread_group_handle group, void (*hook)(void *), void *arg);

/* Runs main_fn(arg) on a new thread, as the primary thread of the options' group or, if that is 0,
 * of a new one. It never calls exit. It returns 0 and stores an exit code:
 *   the primary returns n, or calls thread_exit((void *)n)   n, once the group is shut down
 *   any thread calls thread_request_exit(group, n)           n, at once
 *   the primary fails                                        1, at once, after a report
 *   the primary is cancelled                                 1, once the group is shut down
 * The exit hooks run on the calling thread in each case. Cancellation point.
 *
 * EBUSY  the group already has a primary thread
 * and the errors of thread_create; THREAD_AUTO_RELEASE and THREAD_SUSPENDED are EINVAL */
int thread_run_main(int *exit_code, const thread_options *options, int (*main_fn)(void *),
                    void *arg);

/* Asks the group's owner to exit. The first request wins, and later ones do nothing. It goes to
 * on_exit_request and to thread_run_main, and the call returns. A group with neither runs its exit
 * hooks and calls exit(exit_code), unless a request in another group is already doing that. */
int thread_request_exit(thread_group_handle group, int exit_code);

/* ---- Helpers --------------------------------------------------------------------------------
 *
 * A group starts helper threads on demand, and ends them at shutdown or after two idle seconds.
 * They block all signals but faults. Each job starts with fresh C-runtime state. If a job ends its
 * thread, another helper takes over. */

/* Queues fn(arg) for the group's pool. The caller owns the handle, and gives it up with
 * thread_call_end or thread_call_release. *out is 0 after a failure.
 *
 * ESHUTDOWN       the group is closed
 * EAGAIN, ENOMEM  there is no helper and none can be started */
int thread_call_begin(thread_call_handle *out, thread_group_handle group, thread_fn fn, void *arg);

/* thread_join for a call, with the same results and errors. Cancellation point.
 *
 * EAGAIN, ENOMEM  the caller is itself a call, and no helper can be started to stand in for it;
 *                 the handle stays valid */
int thread_call_end(thread_call_handle call, void **result);

/* thread_release for a call, which still runs. */
int thread_call_release(thread_call_handle call);

/* Queues fn(arg) for the group's finalizer thread, which runs them in order. A failure is reported,
 * and later finalizers still run.
 *
 * ESHUTDOWN       a shutdown has already drained the finalizer
 * EAGAIN, ENOMEM  the finalizer thread cannot be started */
int thread_finalize(thread_group_handle group, void (*fn)(void *), void *arg);

/* Waits for the finalizers that were queued before this call. Cancellation point.
 *
 * ETIMEDOUT  some are still pending
 * EDEADLK    the caller is one of them */
int thread_finalize_wait(thread_group_handle group, int64_t timeout_ms);

/* ---- Looking at threads ------------------------------------------------------------------- */

enum thread_role {
    THREAD_ROLE_SECONDARY = 1, /* made by thread_create */
    THREAD_ROLE_ATTACHED = 2,  /* a host's thread */
    THREAD_ROLE_MAIN = 3,      /* the process's main thread, attached */
    THREAD_ROLE_PRIMARY = 4,   /* made by thread_run_main */
    THREAD_ROLE_HELPER = 5     /* runs calls or finalizers */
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
    THREAD_OUTCOME_CANCELLED = 3,
    THREAD_OUTCOME_FAILED = 4,
    THREAD_OUTCOME_OVERFLOWED = 5 /* failed, by a caught stack overflow */
};

typedef struct thread_info {
    uint32_t size;
    uint32_t flags; /* enum thread_flag, as they stand now */
    thread_handle handle;
    thread_group_handle group; /* its current one, or the last that it was in */
    uint32_t role;             /* enum thread_role */
    uint32_t state;            /* enum thread_state */
    uint32_t outcome;          /* enum thread_outcome */
    int32_t tid;               /* the kernel's id, as ps and gdb show it */
    /* Its pthread_t, valid only while you know that the thread lives. Never pthread_join it. */
    uint64_t pthread;
    uint64_t age_ms; /* from its start until now, or until its end */
    void *result;
    /* Bounds of all its frames, with the guard below stack_low. NULL once it has ended. */
    void *stack_low;
    void *stack_high;
    size_t stack_size; /* what its function can use */
    size_t guard_size; /* 0 for an attached thread */
    size_t stack_peak; /* with THREAD_MEASURE_STACK, the most that it has used, to a page; else 0 */
    char name[256];
    char failure[1024]; /* the start of the failure's text, or "" */
} thread_info;
#define THREAD_INFO_INIT                                                                           \
    { sizeof(thread_info), 0, 0, 0, 0, 0, 0, 0, 0, 0, NULL, NULL, NULL, 0, 0, 0, "", "" }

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
    uint64_t groups_live;                               /* not counting the default group */
    uint64_t helpers_live;                              /* also counted in threads_live */
    uint64_t calls_pending; /* calls and finalizers that are queued or running */
    uint64_t overflows_caught;
} thread_stats;
#define THREAD_STATS_INIT                                                                          \
    { sizeof(thread_stats), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0 }

/* Fills *stats with the counters of the whole process. */
int thread_get_stats(thread_stats *stats);

/* Writes a table of the live threads to the descriptor, which stays the caller's. The table is for
 * people, and its layout may change.
 *
 * The errors of write(2), such as EBADF. */
int thread_dump(int fd);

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
 * freed when that thread ends. A buffer that they return is the library's: it is made on first use,
 * overwritten by this thread's next call, and freed with the state, as by the last thread_detach.
 * They report errors as their namesakes in libc do, and fail with ENOMEM in errno if there is no
 * memory for such a buffer. */

/* The address of this thread's errno, which is libc's own. Cannot fail. */
int *crt_errno(void);

/* The address of this thread's last-error value, as GetLastError gives it. It starts at 0. Cannot
 * fail. */
uint32_t *crt_error_code(void);

/* strerror, in a buffer of the thread's. Cannot fail, and leaves errno alone. */
char *crt_strerror(int code);

/* strtok, with its position kept per thread. With a NULL `text` and no earlier one, or with NULL
 * `delimiters`, it returns NULL. The caller owns the text, which is changed in place. */
char *crt_strtok(char *text, const char *delimiters);

/* crt_strtok for wide text. The position is kept in *position, or per thread if that is NULL. */
wchar_t *crt_wcstok(wchar_t *text, const wchar_t *delimiters, wchar_t **position);

/* crt_strtok by whole characters of the thread's locale, with a position of its own. A byte that
 * begins no character counts as one. */
unsigned char *crt_mbstok(unsigned char *text, const unsigned char *delimiters);

/* mbrtowc in the thread's locale. A NULL `state` stands for one of the thread's own. */
size_t crt_mbrtowc(wchar_t *out, const char *text, size_t length, mbstate_t *state);

/* mbrlen, likewise. */
size_t crt_mbrlen(const char *text, size_t length, mbstate_t *state);

/* wcrtomb, likewise. */
size_t crt_wcrtomb(char *out, wchar_t character, mbstate_t *state);

/* mbtowc in the thread's locale. Nothing of an incomplete character is kept for the next call. */
int crt_mbtowc(wchar_t *out, const char *text, size_t length);

/* mblen, likewise. */
int crt_mblen(const char *text, size_t length);

/* wctomb in the thread's locale, with a state of the thread's own. */
int crt_wctomb(char *out, wchar_t character);

/* gmtime, in a buffer that it shares with crt_localtime. NULL gives NULL and EINVAL. */
struct tm *crt_gmtime(const time_t *when);

/* localtime, likewise. */
struct tm *crt_localtime(const time_t *when);

/* asctime, in a buffer that it shares with crt_ctime. NULL gives NULL and EINVAL, and a year after
 * 9999 NULL and EOVERFLOW. */
char *crt_asctime(const struct tm *when);

/* ctime, likewise. It leaves the buffer of crt_localtime alone. */
char *crt_ctime(const time_t *when);

/* The first `count` digits of the value, at most 348, with halves rounded away from zero; or "inf"
 * or "nan". *point gets the place of the decimal point and *negative the sign; if either is NULL,
 * the result is NULL with EINVAL. It shares a buffer with crt_fcvt. */
char *crt_ecvt(double value, int count, int *point, int *negative);

/* crt_ecvt with `count` digits after the decimal point. */
char *crt_fcvt(double value, int count, int *point, int *negative);

/* A random path under /tmp that names no file now, in `out` (L_tmpnam bytes) or, if that is NULL,
 * in a buffer of the thread's. Open it with O_EXCL. NULL with errno set if /tmp cannot be read. */
char *crt_tmpnam(char *out);

enum { CRT_RAND_MAX = 32767 };

/* The next number of Microsoft's sequence, from 0 to CRT_RAND_MAX. Every thread starts with seed
 * 1. Cannot fail. */
int crt_rand(void);

/* Seeds this thread's crt_rand. Cannot fail. */
void crt_srand(unsigned seed);

/* setlocale for this thread alone: printf, strtod, toupper and the rest of libc follow it. A NULL
 * name only asks, and "" takes the locale from the environment. Returns the category's locale
 * name, which the library owns until this thread's next call. An unknown category or a locale
 * that is not installed gives NULL, sets thread_last_error() and changes nothing.
 *
 * Names may be written as on either system: de_DE.UTF-8, de_DE.utf8, de-DE, German, deu,
 * German_Germany.1252, .UTF8. Where no installed locale has a Windows code page's characters, the
 * UTF-8 one stands in, and the result says so. */
const char *crt_setlocale(int category, const char *name);

enum crt_locale_mode {
    CRT_LOCALE_ASK = 0,   /* change nothing */
    CRT_LOCALE_OWN = 1,   /* the thread has its own locale, at first a copy of the global one */
    CRT_LOCALE_GLOBAL = 2 /* it follows the global locale, as a new thread does */
};

/* Microsoft's _configthreadlocale: sets this thread's mode and returns the earlier one, or -1 with
 * EINVAL or ENOMEM in errno. Setting a locale with crt_setlocale also makes it CRT_LOCALE_OWN. */
int crt_configthreadlocale(int mode);

/* Microsoft's setlocale: crt_setlocale on a thread that has its own locale. On any other it takes
 * the same names and sets the global locale. */
char *crt_setlocale_by_mode(int category, const char *name);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
