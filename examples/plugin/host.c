/* A host that loads, uses, stops and unloads one plugin over and over while a second stays at work,
 * and prints what the process holds as it goes.
 *
 *   cc host.c -o host
 *   c++ -std=c++17 -shared -fPIC plugin.cpp -o first.so -lthreadshim && cp first.so second.so
 *   ./host ./first.so ./second.so 1000 */
#include <dlfcn.h>
#include <err.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

#include "plugin.h"

typedef struct loaded {
    const char *path;
    void *library;
    const plugin_api *api;
} loaded;

static loaded load(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    const plugin_api *api = library ? dlsym(library, "plugin") : NULL;
    if (!api)
        errx(1, "%s", dlerror());
    if (!api->start())
        errx(1, "%s did not start", path);
    return (loaded){path, library, api};
}

static void use(loaded plugin, long n) {
    if (plugin.api->sum(n) != n * (n + 1) / 2 || plugin.api->sum(-2) != -1)
        errx(1, "%s gave a wrong answer", plugin.path);
}

static void unload(loaded plugin) {
    if (!plugin.api->stop())
        errx(1, "%s still runs, and cannot be unloaded", plugin.path);
    dlclose(plugin.library);
    if (dlopen(plugin.path, RTLD_NOW | RTLD_NOLOAD))
        errx(1, "%s is still loaded after dlclose", plugin.path);
}

static void show_holdings(long round) {
    FILE *maps = fopen("/proc/self/maps", "r"), *status = fopen("/proc/self/status", "r");
    if (!maps || !status)
        err(1, "/proc/self");
    int mappings = 0, threads = 0;
    for (int c; (c = getc(maps)) != EOF;)
        mappings += c == '\n';
    for (char line[256]; fgets(line, sizeof line, status);)
        sscanf(line, "Threads: %d", &threads);
    fclose(maps);
    fclose(status);
    printf("round %ld: %zu bytes of heap, %d mappings, %d threads\n", round, mallinfo2().uordblks,
           mappings, threads);
}

int main(int argc, char **argv) {
    long rounds = argc == 4 ? atol(argv[3]) : 0;
    if (rounds < 1)
        errx(2, "usage: host ./FIRST.so ./SECOND.so ROUNDS");
    setvbuf(stdout, NULL, _IONBF, 0); /* a buffer would look like growth */
    loaded second = load(argv[2]);
    for (long round = 1; round <= rounds; round++) {
        loaded first = load(argv[1]);
        use(first, round);
        use(second, round);
        unload(first);
        if (round * 10 % rounds < 10)
            show_holdings(round);
    }
    unload(second);
    return 0;
}
