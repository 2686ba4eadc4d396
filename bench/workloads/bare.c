/* pthreads on stacks that are kept for ever, with no guard, state or bookkeeping. It shows what is
 * left when a library costs nothing. */
#include <gnu/libc-version.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "bench.h"

enum { STACK_SIZE = 8 << 20 };

struct thread {
    pthread_t id;
    void *stack;
    struct thread *next;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct thread *unused;

static struct thread *take(void) {
    pthread_mutex_lock(&mutex);
    struct thread *thread = unused;
    if (thread)
        unused = thread->next;
    pthread_mutex_unlock(&mutex);
    if (!thread) {
        CHECK(thread = malloc(sizeof *thread));
        thread->stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
        CHECK(thread->stack != MAP_FAILED);
    }
    return thread;
}

static uintptr_t start(struct task *task) {
    struct thread *thread = take();
    pthread_attr_t attr;
    pthread_attr_init(&attr);
    pthread_attr_setstack(&attr, thread->stack, STACK_SIZE);
    CHECK(pthread_create(&thread->id, &attr, run_task, task) == 0);
    pthread_attr_destroy(&attr);
    return (uintptr_t)thread;
}

static void join(uintptr_t handle) {
    struct thread *thread = (struct thread *)handle;
    join_pthread(thread->id);
    pthread_mutex_lock(&mutex);
    thread->next = unused;
    unused = thread;
    pthread_mutex_unlock(&mutex);
}

const struct peer peer = {.version = gnu_get_libc_version, .start = start, .join = join};
