/* Prints the backtraces of overflows in builds of plugin.c. */
#include <dlfcn.h>

#include "check.h"

static void *call_plugin(void *library) {
    return (char *)library + ((int (*)(void))dlsym(library, "plugin_entry"))();
}

static void *load(const char *path) {
    join(start(NULL, return_arg, NULL)); /* the library comes after the first thread */
    void *library = dlopen(path, RTLD_NOW);
    CHECK(library);
    return library;
}

static void overflow_in(void *library) {
    thread_options options = with_flags(THREAD_CATCH_OVERFLOW);
    options.stack_size = 65536;
    CHECK_EQ(thread_join(start(&options, call_plugin, library), NULL), EOWNERDEAD);
    printf("%s\n\f", thread_last_error());
    OK(dlclose(library));
}

SCRIPT(load_each) {
    for (char **path = script_args; *path; path++)
        overflow_in(load(*path));
}

SCRIPT(replace) {
    void *library = load(script_args[0]);
    OK(rename(script_args[1], script_args[0]));
    overflow_in(library);
}

SCRIPT(delete) {
    OK(unlink(script_args[1]));
    overflow_in(load(script_args[0]));
}
