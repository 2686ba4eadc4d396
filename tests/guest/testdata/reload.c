/* reload LIBRARY: closes the library while its threads run, and opens it again. */
#include <assert.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <threadshim.h>
#include <unistd.h>

static const char *path;
static void *library;

#define CALL(function, ...) ((__typeof__(function) *)dlsym(library, #function))(__VA_ARGS__)

static void *return_arg(void *arg) {
    return arg;
}

/* The thread ends, and its destructors run, after the library is closed. */
static void *start_one(void *handle) {
    assert((library = dlopen(path, RTLD_NOW)));
    thread_options options = THREAD_OPTIONS_INIT;
    options.flags = THREAD_SUSPENDED;
    assert(CALL(thread_create, handle, &options, return_arg, handle) == 0);
    assert(CALL(thread_attach, NULL) == 0);
    assert(dlclose(library) == 0);
    return NULL;
}

static void reload(void) {
    for (int i = 0; i < 10; i++) {
        thread_handle handle;
        pthread_t id;
        void *result;
        assert(pthread_create(&id, NULL, start_one, &handle) == 0 && pthread_join(id, NULL) == 0);
        assert((library = dlopen(path, RTLD_NOW)));
        assert(CALL(thread_resume, handle) == 0);
        assert(CALL(thread_join, handle, &result) == 0 && result == &handle);
        assert(dlclose(library) == 0);
    }
}

int main(int argc, char **argv) {
    assert(argc == 2);
    path = argv[1];
    /* Go finds its environment behind argv, which a host may have changed by now. */
    unsetenv("PATH");
    unsetenv("HOME");
    /* A daemon loads the library after its fork, and may have closed every descriptor. */
    int status;
    if (fork() != 0)
        return wait(&status) < 0 || status != 0;
    closefrom(0);
    reload();
    return dup(0) >= 0 || errno != EBADF;
}
