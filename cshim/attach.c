/* Adopting a host's thread, and letting it go. */
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "ts_thread.h"

static pthread_key_t end_key;
static bool have_end_key;

static bool funnel_at_thread_end(void) {
    return have_end_key && pthread_setspecific(end_key, &end_key) == 0;
}

static void at_thread_end(void *unused) {
    (void)unused;
    if (!ts_local.self)
        return;
    /* Sit the first round out, so that the host's own key destructors still run attached. No
     * later than that: entering Go in the last round would leak one of its thread records. */
    bool first_round = !ts_local.in_destructors;
    ts_local.in_destructors = true;
    if (!first_round || !funnel_at_thread_end())
        ts_funnel(NULL);
}

__attribute__((constructor(101))) static void make_end_key(void) {
    have_end_key = pthread_key_create(&end_key, at_thread_end) == 0;
}

ts_thread *ts_adopt(thread_handle handle, const char *name, size_t name_length) {
    ts_thread *self = funnel_at_thread_end() ? ts_thread_new() : NULL;
    if (!self)
        return NULL;
    if (!(self->state = ts_state_adopt(&self->host_locale))) {
        ts_thread_free(self);
        return NULL;
    }
    ts_learn_stack();
    self->handle = handle;
    self->attached = true;
    self->id = pthread_self();
    self->tid = ts_tid_of(self->id);
    self->stack_low = ts_local.stack_low;
    self->stack_high = ts_local.stack_high;
    if (name_length > 0) {
        *(char *)mempcpy(self->name, name, name_length) = '\0';
        /* The main thread's name is that of the process, by which pkill and others find it. */
        if (self->tid != getpid() && prctl(PR_GET_NAME, self->host_name) == 0)
            ts_show_name(self->name);
    }
    return ts_local.self = self;
}

void ts_disown(void) {
    ts_thread *self = ts_local.self;
    if (self->host_name[0])
        prctl(PR_SET_NAME, self->host_name);
    ts_state_disown(self->host_locale);
    ts_local.self = NULL;
    ts_thread_free(self);
}
