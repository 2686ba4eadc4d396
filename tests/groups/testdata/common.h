/* What the cases about groups share. Each case leaves the process as it found it. */
#ifndef COMMON_H
#define COMMON_H

#include "check.h"

#ifdef __cplusplus
extern "C" {
#endif

#define PTR(number) ((void *)(intptr_t)(number))
/* A limit that only a hang reaches. */
enum { AMPLE_MS = 120000 };

/* Options with a grace that an overloaded machine cannot use up. */
thread_group_options group_options(void);
thread_group_handle make_group(const thread_group_options *options);
thread_group_handle plain_group(void);
thread_group_handle pool_of(uint32_t helpers);
/* Shuts the group down and releases it. */
void end_group(thread_group_handle group);

thread_options in_group(thread_group_handle group, uint32_t flags);
thread_handle start_in(thread_group_handle group, uint32_t flags, thread_fn fn, void *arg);
int attach_to(thread_group_handle group, uint32_t flags);
thread_call_handle begin_call(thread_group_handle group, thread_fn fn, void *arg);
void *end_call(thread_call_handle call);

/* Holds a thread at a known place until the case lets it go on. */
typedef struct gate {
    sem_t reached, opened;
} gate;
void gate_init(gate *at);
void *wait_at(void *gate);
void hook_waits_at(void *gate);

/* A log of words in the order in which threads noted them. Taking it empties it. */
void note(void *word);
void *note_and_return(void *word);
const char *take_notes(void);

/* Collects what is written to stderr until take_stderr. */
void capture_stderr(void);
const char *take_stderr(void);

bool is_readable(int fd, int timeout_ms);
void *sleep_until_stopped(void *unused);
void *fail_with(void *message);
void hook_fails(void *message);
void do_nothing(void *unused);

#ifdef __cplusplus
}
#endif

#endif
