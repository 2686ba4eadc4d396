/* Two places where a failed malloc inside glibc would abort the process. */
#include <execinfo.h>
#include <pthread.h>
#include <string.h>

int __real_pthread_getattr_np(pthread_t id, pthread_attr_t *attr);

/* A call that fails has destroyed the attributes. When a thread first enters Go, the runtime makes
 * this call and destroys them whatever came of it, which would free their memory twice. */
int __wrap_pthread_getattr_np(pthread_t id, pthread_attr_t *attr) {
    int code = __real_pthread_getattr_np(id, attr);
    if (code)
        memset(attr, 0, sizeof *attr);
    return code;
}

/* The first pthread_exit or pthread_cancel opens the unwinder, and aborts if it cannot. backtrace
 * opens it for them too, and only fails. */
__attribute__((constructor(102))) static void open_unwinder(void) {
    void *frame;
    backtrace(&frame, 1);
}
