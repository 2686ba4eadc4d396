/* dlopen [LIBRARY]: loads the library at run time. The header gives only the types. */
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <threadshim.h>

static struct {
    __typeof__(thread_create) *create;
    __typeof__(thread_join) *join;
    __typeof__(thread_last_error) *last_error;
    __typeof__(thread_stack_remaining) *stack_remaining;
} api;

static void *find(void *library, const char *name) {
    void *function = dlsym(library, name);
    if (!function)
        errx(1, "%s", dlerror());
    return function;
}

static void *work(void *unused) {
    (void)unused;
    return (void *)api.stack_remaining();
}

int main(int argc, char **argv) {
    /* It stays loaded until the process ends: dlclose does nothing. */
    void *library = dlopen(argc > 1 ? argv[1] : "libthreadshim.so.1", RTLD_NOW);
    if (!library)
        errx(1, "%s", dlerror());
    api.create = find(library, "thread_create");
    api.join = find(library, "thread_join");
    api.last_error = find(library, "thread_last_error");
    api.stack_remaining = find(library, "thread_stack_remaining");

    thread_options options = THREAD_OPTIONS_INIT;
    options.stack_size = 64 << 20;
    thread_handle thread;
    void *room;
    if (api.create(&thread, &options, work, NULL) || api.join(thread, &room))
        errx(1, "%s", api.last_error());
    printf("the thread had %zu MiB of stack\n", (size_t)room >> 20);
    return 0;
}
