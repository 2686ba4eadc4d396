/* Stacks from the host's own memory: a fixed arena that core dumps leave out. */
#include <err.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <threadshim.h>

/* A slot also holds the guard, the thread-local storage and a signal stack. */
enum { SLOTS = 4, STACK_SIZE = 1 << 20, SLOT_SIZE = 2 << 20 };

struct arena {
    char *base;
    atomic_bool taken[SLOTS]; /* `free` may run on any thread */
};

static void *take_slot(void *context, size_t size, size_t alignment) {
    struct arena *arena = context;
    if (size > SLOT_SIZE || (uintptr_t)arena->base % alignment != 0)
        return NULL;
    for (size_t i = 0; i < SLOTS; i++)
        if (!atomic_exchange(&arena->taken[i], true))
            return arena->base + i * SLOT_SIZE;
    return NULL;
}

static void give_slot_back(void *context, void *base, size_t size) {
    (void)size;
    struct arena *arena = context;
    arena->taken[((char *)base - arena->base) / SLOT_SIZE] = false;
}

static void *work(void *context) {
    struct arena *arena = context;
    thread_sleep(THREAD_FOREVER); /* until it is asked to stop */
    return (void *)(((char *)__builtin_frame_address(0) - arena->base) / SLOT_SIZE);
}

int main(void) {
    /* The memory must come from mmap, so that the library can put a guard in it. */
    struct arena arena = {.base = mmap(NULL, SLOTS * SLOT_SIZE, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)};
    if (arena.base == MAP_FAILED || madvise(arena.base, SLOTS * SLOT_SIZE, MADV_DONTDUMP) != 0)
        err(1, "mapping the arena");

    thread_stack_allocator allocator = {take_slot, give_slot_back, &arena};
    thread_options options = THREAD_OPTIONS_INIT;
    options.stack_size = STACK_SIZE;
    options.allocator = &allocator;

    thread_handle threads[SLOTS + 1];
    int started = 0;
    while (thread_create(&threads[started], &options, work, &arena) == 0)
        started++;
    printf("%d threads started, and then: %s\n", started, thread_last_error());

    for (int i = 0; i < started; i++) {
        void *slot;
        if (thread_request_stop(threads[i]) || thread_join(threads[i], &slot))
            errx(1, "%s", thread_last_error());
        printf("a thread ran in slot %zu, which is %s\n", (size_t)slot,
               arena.taken[(size_t)slot] ? "still taken" : "free again");
    }
    return munmap(arena.base, SLOTS * SLOT_SIZE);
}
