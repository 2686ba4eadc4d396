/* launcher LIBRARY PLUGIN ARGS...: loads the library with dlopen, then runs the plugin's main. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
    void *plugin = argc > 2 && dlopen(argv[1], RTLD_NOW) ? dlopen(argv[2], RTLD_NOW) : NULL;
    int (*plugin_main)(int, char **) = plugin ? dlsym(plugin, "main") : NULL;
    if (!plugin_main) {
        fprintf(stderr, "launcher: %s\n", dlerror());
        return 98;
    }
    return plugin_main(argc - 2, argv + 2);
}
