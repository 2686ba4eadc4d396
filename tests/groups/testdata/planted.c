/* Makes a plugin leak each time that it is loaded. */
#include <stdlib.h>

static void *volatile lost;

__attribute__((constructor)) static void leak(void) {
    lost = malloc(256);
}
