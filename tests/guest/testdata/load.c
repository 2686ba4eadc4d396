/* load LIBRARY [gently]: prints the host's state before the library is loaded, "--", and the state
 * after. If the program is linked against the library, the dlopen does nothing. A plain Go library
 * survives only the gentle form, with no signal or cancellation pending. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

#include "snapshot.h"

static snapshot before, after;

static void before_any_library(int argc) {
    make_state_odd();
    if (argc == 2)
        leave_signals_pending();
    take_snapshot(&before);
}
__attribute__((used, section(".preinit_array"))) static void (*early)(int) = before_any_library;

int main(int argc, char **argv) {
    if (argc == 2)
        pthread_cancel(pthread_self()); /* stays pending: loading is no cancellation point */
    if (!dlopen(argv[1], RTLD_NOW))
        return 1;
    take_snapshot(&after);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    printf("%s--%s", before.text, after.text);
    return 0;
}
