/* Makes a third of the library's starts fail in pthread_create, after a pause that lets other
 * threads count on them. */
#include <dlfcn.h>

#include "check.h"

bool starts_fail = true;

int pthread_create(pthread_t *id, const pthread_attr_t *attr, thread_fn fn, void *arg) {
    static unsigned calls;
    void *low = NULL;
    size_t size = 0;
    if (attr)
        OK(pthread_attr_getstack(attr, &low, &size));
    bool has_own_stack = (uintptr_t)low + size != 0;
    if (has_own_stack &&
        __atomic_add_fetch(&calls, 1, __ATOMIC_RELAXED) * 2654435761u < UINT32_MAX / 3) {
        usleep(200);
        return EAGAIN;
    }
    return ((__typeof__(pthread_create) *)dlsym(RTLD_NEXT, "pthread_create"))(id, attr, fn, arg);
}
