/* The thread's own locale, on top of newlocale and uselocale. */
#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "threadshim.h"
#include "ts_state.h"

/* Indexed by category, with a hole at LC_ALL. */
#define CATEGORY(name) [name] = #name
static const char *const category_names[] = {
    CATEGORY(LC_CTYPE),     CATEGORY(LC_NUMERIC),     CATEGORY(LC_TIME),
    CATEGORY(LC_COLLATE),   CATEGORY(LC_MONETARY),    CATEGORY(LC_MESSAGES),
    CATEGORY(LC_PAPER),     CATEGORY(LC_NAME),        CATEGORY(LC_ADDRESS),
    CATEGORY(LC_TELEPHONE), CATEGORY(LC_MEASUREMENT), CATEGORY(LC_IDENTIFICATION),
};
enum { CATEGORIES = sizeof category_names / sizeof *category_names };

static const char *name_in(locale_t locale, int category) {
    return locale == LC_GLOBAL_LOCALE ? setlocale(category, NULL)
                                      : nl_langinfo_l(_NL_LOCALE_NAME(category), locale);
}

static bool is_mixed(locale_t locale) {
    for (int i = 0; i < CATEGORIES; i++)
        if (i != LC_ALL && strcmp(name_in(locale, i), name_in(locale, LC_CTYPE)) != 0)
            return true;
    return false;
}

/* The name as setlocale would give it, from malloc: "LC_CTYPE=...;LC_NUMERIC=..." for a mix. */
static char *describe(locale_t locale, int category) {
    if (category != LC_ALL || !is_mixed(locale))
        return strdup(name_in(locale, category == LC_ALL ? LC_CTYPE : category));
    size_t size = 1;
    for (int i = 0; i < CATEGORIES; i++)
        if (i != LC_ALL)
            size += strlen(category_names[i]) + strlen(name_in(locale, i)) + 2;
    char *text = malloc(size), *end = text;
    for (int i = 0; text && i < CATEGORIES; i++)
        if (i != LC_ALL)
            end += sprintf(end, "%s%s=%s", i ? ";" : "", category_names[i], name_in(locale, i));
    return text;
}

static void replace(ts_state *state, locale_t owned, locale_t installed) {
    uselocale(installed); /* before the one in use is freed */
    if (state->locale)
        freelocale(state->locale);
    state->locale = owned;
    const char *label = installed == LC_GLOBAL_LOCALE ? ""
                        : is_mixed(installed)         ? "mixed"
                                                      : name_in(installed, LC_CTYPE);
    size_t length = strnlen(label, sizeof state->locale_label - 1);
    memcpy(state->locale_label, label, length);
    state->locale_label[length] = '\0';
}

/* glibc remembers a locale whose files it could not open or map as missing, for good. */
static bool can_load(const char *name) {
    if (strcmp(name, "C") == 0 || strcmp(name, "POSIX") == 0)
        return true;
    const size_t size =
        4 << 20; /* no neighbour is write-only, so this takes a mapping of its own */
    void *room = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED)
        return false;
    munmap(room, size);
    int fd = open("/", O_PATH | O_CLOEXEC);
    if (fd >= 0)
        close(fd);
    return fd >= 0 || (errno != EMFILE && errno != ENFILE);
}

static int open_locale(locale_t *out, int mask, const char *name, locale_t base) {
    if (!can_load(name))
        return ENOMEM;
    locale_t copy = 0;
    if (mask != LC_ALL_MASK && !(copy = duplocale(base)))
        return ENOMEM;
    if ((*out = ts_locale_find(mask, name, copy)))
        return 0;
    int code = errno == ENOMEM ? ENOMEM : EINVAL;
    if (copy)
        freelocale(copy);
    return code;
}

int ts_locale_open(locale_t *out, int mask, const char *name, locale_t base) {
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    int code = open_locale(out, mask, name, base);
    pthread_setcancelstate(cancel_state, NULL);
    return code;
}

void ts_locale_use(locale_t locale) {
    replace(ts_state_get(), locale, locale);
}

void ts_locale_reset(void) {
    ts_state *state = ts_state_get();
    replace(state, 0, state->first_locale ? state->first_locale : LC_GLOBAL_LOCALE);
}

/* The scope takes the block's locale over, so that a change inside it cannot free that one. */
ts_locale_scope ts_locale_save(void) {
    ts_state *state = ts_state_get();
    ts_locale_scope scope = {(uintptr_t)state->locale, (uintptr_t)uselocale(0)};
    state->locale = 0;
    return scope;
}

void ts_locale_restore(ts_locale_scope scope) {
    replace(ts_state_get(), (locale_t)scope.owned, (locale_t)scope.installed);
}

/* libc frees the global locale's names when it changes, so readers must keep out meanwhile. */
static pthread_mutex_t global_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_global(void) {
    pthread_mutex_lock(&global_lock);
}

static void unlock_global(void) {
    pthread_mutex_unlock(&global_lock);
}

__attribute__((constructor(101))) static void keep_lock_usable_after_fork(void) {
    pthread_atfork(lock_global, unlock_global, unlock_global);
}

static int set_locale(ts_state *state, int category, const char *name, bool global) {
    if (category < 0 || category >= CATEGORIES)
        return ts_error(EINVAL, "%d is not a locale category", category);
    locale_t locale = uselocale(0);
    int mask = category == LC_ALL ? LC_ALL_MASK : 1 << category;
    int code = name ? ts_locale_open(&locale, mask, name, locale) : 0;
    if (code == EINVAL)
        return ts_error(code, "locale \"%s\" is not installed (see `locale -a`)", name);
    char *description = code ? NULL : describe(locale, category);
    if (description && name && global && !setlocale(category, description)) {
        free(description);
        description = NULL;
    }
    if (name && !code && (global || !description))
        freelocale(locale);
    if (!description)
        return ts_error(ENOMEM, "no memory or descriptor for the locale");
    if (name && !global)
        ts_locale_use(locale);
    free(state->locale_name); /* only now: `name` may be this very string */
    state->locale_name = description;
    return 0;
}

static const char *set_or_ask(int category, const char *name, bool by_mode) {
    int saved_errno = errno;
    ts_state *state = ts_state_get();
    bool follows_global = uselocale(0) == LC_GLOBAL_LOCALE;
    if (follows_global)
        lock_global();
    int code = set_locale(state, category, name, by_mode && follows_global);
    if (follows_global)
        unlock_global();
    errno = saved_errno;
    return code ? NULL : state->locale_name;
}

const char *crt_setlocale(int category, const char *name) {
    return set_or_ask(category, name, false);
}

char *crt_setlocale_by_mode(int category, const char *name) {
    return (char *)set_or_ask(category, name, true);
}

int crt_configthreadlocale(int mode) {
    int earlier = uselocale(0) == LC_GLOBAL_LOCALE ? CRT_LOCALE_GLOBAL : CRT_LOCALE_OWN;
    if (mode == CRT_LOCALE_ASK || mode == earlier)
        return earlier;
    if (mode == CRT_LOCALE_GLOBAL) {
        replace(ts_state_get(), 0, LC_GLOBAL_LOCALE);
        return earlier;
    }
    if (mode != CRT_LOCALE_OWN) {
        errno = ts_error(EINVAL, "%d is not a locale mode", mode);
        return -1;
    }
    locale_t copy = duplocale(LC_GLOBAL_LOCALE);
    if (!copy) {
        errno = ts_error_static(ENOMEM, "no memory for the locale");
        return -1;
    }
    ts_locale_use(copy);
    return earlier;
}
