/* The per-thread C-runtime block and the last-error text. Implemented in crtstate. */
#ifndef TS_STATE_H
#define TS_STATE_H

#include <locale.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "ts_own_code.h"

/* Go's own thread-local variable puts all of this library's into glibc's small static reserve,
 * which dlopen shares among libraries. Keep them few and small. */
#define TS_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

typedef struct ts_state {
    int *errno_location; /* NULL until the thread runs */
    char *token;
    struct ts_part *parts; /* owned; the buffers that the thread has used so far */
    uint32_t seed;
    uint32_t error_code;   /* Windows' last-error value */
    bool managed;          /* a create or an attach frees the block, not the thread's end */
    locale_t locale;       /* owned; 0 while the thread has set none */
    locale_t first_locale; /* owned; the one from the thread's options, or 0 */
    char *locale_name;     /* owned; what crt_setlocale last returned */
    char locale_label[32]; /* for reports, which read it unlocked from other threads */
} ts_state;

extern TS_THREAD_LOCAL ts_state *ts_current_state;

/* Gives the calling thread a block that is freed at its end. Never NULL. */
ts_state *ts_state_first_use(void);

static inline ts_state *ts_state_get(void) {
    ts_state *state = ts_current_state;
    return __builtin_expect(state != 0, 1) ? state : ts_state_first_use();
}

enum ts_part_kind {
    TS_PART_WIDE_TOKEN,
    TS_PART_MULTIBYTE_TOKEN,
    TS_PART_CONVERSION,
    TS_PART_ERROR_TEXT,
    TS_PART_TIME,
    TS_PART_TIME_TEXT,
    TS_PART_DIGITS,
    TS_PART_FILE_NAME
};

/* The calling thread's buffer of that kind, which starts as zeros and is freed with the block.
 * NULL, with errno set, if there is no memory. */
void *ts_state_part(enum ts_part_kind kind, size_t size);

/* A managed block for a thread that is yet to start, which takes over `locale`. NULL if there is
 * no memory. The thread installs it, and it is freed once the thread is dead. */
ts_state *ts_state_new(locale_t locale);
void ts_state_install(ts_state *state);
void ts_state_free(ts_state *state);
/* Puts the calling thread's block back as it was when the thread started. */
void ts_state_reset(void);

/* What a scope that may change the locale has to put back. */
typedef struct ts_locale_scope {
    uintptr_t owned, installed; /* locale_t values; Go keeps them, and one may be -1 */
} ts_locale_scope;

/* Makes the calling thread's block a managed one, for an attach. NULL if there is no memory. */
ts_state *ts_state_adopt(ts_locale_scope *scope);
void ts_state_disown(ts_locale_scope scope);

/* Makes a new locale: `base` with the categories in `mask` taken from `name`. Returns 0, ENOMEM,
 * or EINVAL for a name that is not installed. */
int ts_locale_open(locale_t *out, int mask, const char *name, locale_t base);
/* newlocale that also takes the other spellings of a name, Windows' among them. */
locale_t ts_locale_find(int mask, const char *name, locale_t base);
/* Hands `locale` to the calling thread's block and switches to it. */
void ts_locale_use(locale_t locale);
/* Switches the calling thread to the locale that it started with. */
void ts_locale_reset(void);
ts_locale_scope ts_locale_save(void);
void ts_locale_restore(ts_locale_scope scope);

typedef struct ts_state_counts {
    uint64_t live, peak, total;
} ts_state_counts;
extern ts_state_counts ts_states;

/* Sets the calling thread's last-error text and returns `code`. Leaves errno alone. */
int ts_error(int code, const char *format, ...) __attribute__((format(printf, 2, 3)));
int ts_error_text(int code, const char *text, int length);
/* The same for a string literal, with no need for memory or stack. */
int ts_error_static(int code, const char *text);
const char *ts_error_get(void);
void ts_error_free(void);

/* Arranges for the calling thread's unmanaged block and error text to be freed at its end. */
bool ts_free_at_thread_end(void);

#endif
