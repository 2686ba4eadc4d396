/* A helper's start that others count on, and that then fails. */
#include <dlfcn.h>

#include "check.h"

typedef struct submitter {
    sem_t in_spawn, go_on;
    pthread_t id;
    thread_call_handle call;
} submitter;

static __thread submitter *held;
static thread_group_handle group;
static submitter submitters[2];
static sem_t running, may_wait;

int pthread_create(pthread_t *id, const pthread_attr_t *attr, thread_fn fn, void *arg) {
    if (!held)
        return ((__typeof__(pthread_create) *)dlsym(RTLD_NEXT, "pthread_create"))(id, attr, fn,
                                                                                  arg);
    OK(sem_post(&held->in_spawn));
    await(&held->go_on);
    return EAGAIN;
}

static void *submit(void *self) {
    held = self;
    thread_call_begin(&held->call, group, return_arg, self);
    return NULL;
}

static void *wait_for_the_first_call(void *unused) {
    OK(sem_post(&running));
    await(&may_wait);
    void *result;
    OK(thread_call_end(submitters[0].call, &result));
    CHECK(result == &submitters[0]);
    return unused;
}

/* The first call is accepted for the sake of the second one's helper, which never comes. */
CASE(a_call_that_waits_starts_the_helper_itself) {
    OK(sem_init(&running, 0, 0) || sem_init(&may_wait, 0, 0));
    thread_group_options options = THREAD_GROUP_OPTIONS_INIT;
    options.max_helpers = 3;
    OK(thread_group_create(&group, &options));
    thread_call_handle waiter;
    OK(thread_call_begin(&waiter, group, wait_for_the_first_call, NULL));
    await(&running);
    for (submitter *s = submitters; s < submitters + 2; s++) {
        OK(sem_init(&s->in_spawn, 0, 0) || sem_init(&s->go_on, 0, 0));
        OK(pthread_create(&s->id, NULL, submit, s));
        await(&s->in_spawn);
    }
    OK(sem_post(&may_wait));
    usleep(50000); /* the case passes either way, but is only hard if the wait has begun */
    for (submitter *s = submitters; s < submitters + 2; s++) {
        OK(sem_post(&s->go_on));
        OK(pthread_join(s->id, NULL));
    }
    OK(thread_wait(waiter, 60000));
}
