/* Deliberately wrong programs, which prove that the leak checks can fail. */
#include <fcntl.h>
#include <sys/mman.h>

#include "check.h"

static void *leak_block(void *arg) {
    (void)arg;
    return malloc(24); /* passes through Go as the thread's result */
}

static void leak_heap(void) {
    join(start(NULL, leak_block, NULL));
}

static void leak_mapping(void) {
    CHECK(mmap(NULL, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
}

static void leak_descriptor(void) {
    CHECK(open("/dev/null", O_RDONLY) >= 0);
}

SCRIPT(heap) {
    check_no_leak(leak_heap);
}

SCRIPT(mapping) {
    check_no_leak(leak_mapping);
}

SCRIPT(descriptor) {
    check_no_leak(leak_descriptor);
}

static void *write_past_end(void *size) {
    volatile char *block = malloc((size_t)size);
    block[(size_t)size] = 1;
    free((void *)block);
    return NULL;
}

SCRIPT(overrun) {
    join(start(NULL, write_past_end, (void *)20));
}
