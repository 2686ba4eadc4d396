/* A thread's at-exit callbacks and user data. They are C, so that a thread which uses them still
 * never enters Go. Only the thread itself touches its list. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "ts_thread.h"

struct ts_ending {
    struct ts_ending *next;
    const void *key; /* NULL for an at-exit callback */
    void *value;
    void (*fn)(void *);
    unsigned round; /* 1 more than that of the callback that added it; 0 until the thread ends */
};

static struct ts_ending **link_to(ts_thread *self, const void *key) {
    struct ts_ending **link = &self->endings;
    while (*link && (*link)->key != key)
        link = &(*link)->next;
    return link;
}

static struct ts_ending unlink_and_free(struct ts_ending **link) {
    struct ts_ending *ending = *link, copy = *ending;
    *link = ending->next;
    free(ending);
    return copy;
}

int ts_add_ending(const void *key, void *value, void (*fn)(void *)) {
    ts_thread *self = ts_local.self;
    if (!self)
        return ts_error_static(EINVAL, "this thread was neither created nor attached");
    if (self->endings_ran)
        return ts_error_static(EINVAL, "this thread's at-exit callbacks have already run");
    struct ts_ending **earlier = key ? link_to(self, key) : NULL, *ending = NULL;
    int saved_errno = errno;
    if ((value || !key) && !(ending = malloc(sizeof *ending))) {
        errno = saved_errno;
        return ts_error_static(ENOMEM, "no memory for the thread's data");
    }
    if (earlier && *earlier)
        unlink_and_free(earlier);
    if (ending) {
        *ending = (struct ts_ending){self->endings, key, value, fn, 0};
        self->endings = ending;
    }
    return 0;
}

void *ts_find_data(const void *key) {
    struct ts_ending *ending = ts_local.self && key ? *link_to(ts_local.self, key) : NULL;
    return ending ? ending->value : NULL;
}

/* Callbacks may add more, but only for as many rounds as key destructors get: one that always adds
 * itself again would keep the thread from ending. */
void ts_run_endings(ts_thread *self) {
    thread_handle handle = self->handle;
    unsigned round = 0;
    while (self->endings) {
        for (struct ts_ending *added = self->endings; added && !added->round; added = added->next)
            added->round = round + 1;
        struct ts_ending ending = unlink_and_free(&self->endings);
        round = ending.round;
        self->endings_ran = round >= PTHREAD_DESTRUCTOR_ITERATIONS;
        if (ending.fn)
            ending.fn(ending.value);
        if (!ts_local.self || ts_local.self->handle != handle) /* it detached, and freed `self` */
            return;
    }
    self->endings_ran = true;
}

int ts_add_ending_at(uintptr_t fn, uintptr_t arg) {
    return ts_add_ending(NULL, (void *)arg, (void (*)(void *))fn);
}
