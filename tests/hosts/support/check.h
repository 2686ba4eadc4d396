/* A file of cases becomes a program that runs the cases named on its command line.
 *
 *   CASE(name)    must pass in silence; `--list` lists these, and `--all` runs them in turn
 *   SCRIPT(name)  is run by a Go test that judges how it ends; it can read script_args */
#ifndef CHECK_H
#define CHECK_H

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <threadshim.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif

void add_case(const char *name, void (*run)(void), bool listed);
extern char **script_args;

#define ADD_CASE(name, listed)                                                                     \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void add_##name(void) {                                    \
        add_case(#name, name, listed);                                                             \
    }                                                                                              \
    static void name(void)
#define CASE(name) ADD_CASE(name, true)
#define SCRIPT(name) ADD_CASE(name, false)

__attribute__((noreturn, format(printf, 3, 4))) void check_failed(const char *file, int line,
                                                                  const char *format, ...);
#define FAIL(...) check_failed(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s", #condition))
#define CHECK_EQ(got, want)                                                                        \
    do {                                                                                           \
        long long got_ = (long long)(got), want_ = (long long)(want);                              \
        if (got_ != want_)                                                                         \
            FAIL("%s is %lld, not %lld", #got, got_, want_);                                       \
    } while (0)
#define CHECK_TEXT(got, want)                                                                      \
    do {                                                                                           \
        const char *got_ = (got);                                                                  \
        if (!got_ || strcmp(got_, want) != 0)                                                      \
            FAIL("%s is \"%s\", not \"%s\"", #got, got_ ? got_ : "(null)", want);                  \
    } while (0)
#define OK(call) CHECK_EQ(call, 0)
/* The call gives the code, and the message has the words in it. */
#define REFUSED(call, code, words)                                                                 \
    do {                                                                                           \
        CHECK_EQ(call, code);                                                                      \
        CHECK(strstr(thread_last_error(), words));                                                 \
    } while (0)
/* For what raises no event. The limit is there to end a hang, not to judge speed. */
#define EVENTUALLY(condition)                                                                      \
    for (int tries_ = 0; !(condition); usleep(1000))                                               \
    tries_++ < 60000 ? (void)0 : FAIL("never true: %s", #condition)

/* Whether valgrind, a sanitizer or an emulator runs the host, and owns its heap and mappings. */
bool under_checker(void);

thread_stats stats(void);
thread_info info_of(thread_handle thread);
thread_options with_flags(uint32_t flags);
thread_handle start(const thread_options *options, thread_fn fn, void *arg);
void *join(thread_handle thread);
/* Runs the function on a plain pthread, and returns its result. */
void *on_pthread(thread_fn fn, void *arg);

void await(sem_t *semaphore);
void *return_arg(void *arg);
void *await_arg(void *semaphore);

/* What the process holds. Reading it neither allocates nor calls the library. */
typedef struct usage {
    size_t heap, mappings, mapped_kib, resident_kib, descriptors, tasks;
} usage;
usage usage_now(void);

/* Waits until no thread, stack, state or handle is live beyond those in `before`. */
void await_counters(const thread_stats *before);

/* Runs `round` many times and requires counters, heap, mappings and descriptors to return to
 * where they were. */
void check_no_leak(void (*round)(void));
/* The same for a round that is costly, with `count` rounds between two looks. */
void check_no_leak_in(void (*round)(void), int count);

#ifdef __cplusplus
}
#endif

#endif
