/* Room on the stacks of Go's own threads.
 *
 * Go asks for the default size. glibc takes the host's static TLS out of that, and if there is more
 * of it than `ulimit -s`, leaves about a page. The linker sends this library's calls here. */
#include <pthread.h>

enum { ROOM = 256 * 1024 };

int __real_pthread_attr_init(pthread_attr_t *attr);

int __wrap_pthread_attr_init(pthread_attr_t *attr) {
    size_t size;
    int code = __real_pthread_attr_init(attr);
    if (!code && pthread_attr_getstacksize(attr, &size) == 0)
        pthread_attr_setstacksize(attr, size + ROOM);
    return code;
}
