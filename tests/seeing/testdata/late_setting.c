/* Sets the default stack size before it loads the library, as a script's host would. */
#include <dlfcn.h>
#include <stdlib.h>
#include <threadshim.h>

#define FIND(name) ((__typeof__(&name))dlsym(library, #name))

static void *nothing(void *arg) {
    return arg;
}

int main(int argc, char **argv) {
    setenv("THREADSHIM_STACK_SIZE", "3M", 1);
    void *library = dlopen(argv[argc - 1], RTLD_NOW);
    thread_handle thread;
    thread_info info = THREAD_INFO_INIT;
    return !library || FIND(thread_create)(&thread, NULL, nothing, NULL) ||
           FIND(thread_get_info)(thread, &info) || info.stack_size != 3 << 20;
}
