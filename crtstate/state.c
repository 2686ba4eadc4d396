/* Making and freeing the block. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "ts_state.h"

TS_THREAD_LOCAL ts_state *ts_current_state;
ts_state_counts ts_states;

/* crt_rand cannot fail. This block stands in when there is no memory, and once the thread is so
 * far into its destructors that a new block might never be freed. */
static TS_THREAD_LOCAL ts_state spare;
static TS_THREAD_LOCAL unsigned char destructor_rounds;

static pthread_key_t end_key;
static bool have_end_key;

static const ts_state fresh = {.seed = 1};

static ts_state *allocate(void) {
    ts_state *state = malloc(sizeof *state);
    if (!state)
        return NULL;
    *state = fresh;
    __atomic_add_fetch(&ts_states.total, 1, __ATOMIC_RELAXED);
    uint64_t live = __atomic_add_fetch(&ts_states.live, 1, __ATOMIC_RELAXED);
    uint64_t peak = __atomic_load_n(&ts_states.peak, __ATOMIC_RELAXED);
    while (peak < live && !__atomic_compare_exchange_n(&ts_states.peak, &peak, live, true,
                                                       __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
    return state;
}

struct ts_part {
    struct ts_part *next;
    enum ts_part_kind kind;
    max_align_t data[];
};

void *ts_state_part(enum ts_part_kind kind, size_t size) {
    ts_state *state = ts_state_get();
    for (struct ts_part *part = state->parts; part; part = part->next)
        if (part->kind == kind)
            return part->data;
    struct ts_part *part = calloc(1, sizeof *part + size);
    if (!part)
        return NULL;
    part->next = state->parts;
    part->kind = kind;
    state->parts = part;
    return part->data;
}

static void free_parts(ts_state *state) {
    for (struct ts_part *part; (part = state->parts); free(part))
        state->parts = part->next;
}

void ts_state_free(ts_state *state) {
    free_parts(state);
    if (state->locale)
        freelocale(state->locale);
    if (state->first_locale)
        freelocale(state->first_locale);
    free(state->locale_name);
    if (state == &spare)
        return;
    free(state);
    __atomic_sub_fetch(&ts_states.live, 1, __ATOMIC_RELEASE);
}

ts_state *ts_state_new(locale_t locale) {
    ts_state *state = allocate();
    if (state) {
        state->managed = true;
        state->first_locale = locale;
    }
    return state;
}

void ts_state_install(ts_state *state) {
    __atomic_store_n(&state->errno_location, &errno, __ATOMIC_RELEASE);
    ts_current_state = state;
    if (state->first_locale)
        ts_locale_reset();
}

void ts_state_reset(void) {
    ts_state *state = ts_state_get();
    state->token = fresh.token;
    state->seed = fresh.seed;
    state->error_code = fresh.error_code;
    free_parts(state);
    ts_locale_reset();
    errno = 0;
}

ts_state *ts_state_first_use(void) {
    int saved_errno = errno;
    ts_state *state = ts_free_at_thread_end() && destructor_rounds == 0 ? allocate() : NULL;
    if (!state) {
        spare = fresh;
        state = &spare;
    }
    ts_state_install(state);
    errno = saved_errno;
    return state;
}

static void free_current(void) {
    ts_state *state = ts_current_state;
    if (state->locale && uselocale(0) == state->locale)
        uselocale(LC_GLOBAL_LOCALE);
    ts_current_state = NULL;
    ts_state_free(state);
}

ts_state *ts_state_adopt(ts_locale_scope *scope) {
    if (!ts_current_state) {
        ts_state *state = allocate();
        if (!state)
            return NULL;
        ts_state_install(state);
    }
    ts_current_state->managed = true;
    *scope = ts_locale_save();
    return ts_current_state;
}

void ts_state_disown(ts_locale_scope scope) {
    ts_locale_restore(scope);
    ts_current_state->managed = false;
    /* A locale from before the attach lives in the block, which must then stay. */
    if (!ts_current_state->locale || !ts_free_at_thread_end())
        free_current();
}

static void free_unmanaged(void) {
    if (ts_current_state && !ts_current_state->managed)
        free_current();
    ts_error_free();
}

static void at_thread_end(void *unused) {
    (void)unused;
    /* Sit the first round out, so that the host's own key destructors still find the state. */
    if (destructor_rounds++ > 0 || !ts_free_at_thread_end())
        free_unmanaged();
}

bool ts_free_at_thread_end(void) {
    return have_end_key && pthread_setspecific(end_key, &end_key) == 0;
}

__attribute__((constructor(101))) static void make_end_key(void) {
    have_end_key = pthread_key_create(&end_key, at_thread_end) == 0;
}

/* exit runs no key destructors, and a leak checker would count what its caller holds. */
__attribute__((destructor(101))) static void at_process_end(void) {
    free_unmanaged();
}
