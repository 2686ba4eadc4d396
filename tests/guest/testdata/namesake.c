/* A host with a thread_create of its own, which therefore cannot include threadshim.h. */
#include <assert.h>
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

int thread_run_main(int *exit_code, const void *options, int (*main_fn)(void *), void *arg);
int thread_join(uint64_t thread, void **result);

static int own_calls;

int thread_create(void) {
    return ++own_calls;
}

static int return_three(void *unused) {
    (void)unused;
    return 3;
}

static void *return_arg(void *arg) {
    return arg;
}

int main(void) {
    int code;
    assert(thread_run_main(&code, NULL, return_three, NULL) == 0 && code == 3);

    int (*create)(uint64_t *, const void *, void *(*)(void *), void *) =
        dlsym(dlopen("libthreadshim.so.1", RTLD_NOW), "thread_create");
    uint64_t thread;
    void *result;
    assert(create(&thread, NULL, return_arg, &code) == 0);
    assert(thread_join(thread, &result) == 0 && result == &code);
    assert(thread_create() == 1);
    return 0;
}
