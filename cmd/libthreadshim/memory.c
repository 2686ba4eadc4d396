/* Memory for Go's runtime when the process has no more address space, mappings or lockable memory.
 *
 * The runtime aborts if mmap or munmap fails. The linker sends its calls here, where they fall back
 * on what was set aside beforehand. None of that is resident until it is used. */
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

enum {
    ARENA_SIZE = 64 << 20, /* the heap reserves address space in these steps */
    SPARE_SIZE = 4 << 20,
    LARGEST_PAGE = 64 << 10
};

/* The arena that the heap will ask for next, reserved ahead. Go asks under a lock. */
static char *next_arena;

/* For the runtime's own tables, which it hardly ever frees. */
static char spare[SPARE_SIZE];
static uintptr_t spare_used;

static void *reserve(void *hint) {
    return mmap(hint, ARENA_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void *reserve_arena(char *hint) {
    char *arena = hint == next_arena ? hint : reserve(hint);
    if (arena != hint)
        return arena;
    next_arena = reserve(hint + ARENA_SIZE);
    if (next_arena != hint + ARENA_SIZE && next_arena != MAP_FAILED) {
        munmap(next_arena, ARENA_SIZE);
        next_arena = NULL;
    }
    return arena;
}

static uintptr_t round_up(uintptr_t size) {
    return (size + LARGEST_PAGE - 1) & -LARGEST_PAGE;
}

static void *take_spare(size_t size) {
    size = round_up(size);
    uintptr_t low = round_up((uintptr_t)spare);
    low += __atomic_fetch_add(&spare_used, size, __ATOMIC_RELAXED);
    return low + size <= (uintptr_t)spare + SPARE_SIZE ? (void *)low : MAP_FAILED;
}

static void *map(void *address, size_t size, int protection, int flags, int fd, uint32_t offset) {
    if (address && size == ARENA_SIZE && protection == PROT_NONE && !(flags & MAP_FIXED))
        return reserve_arena(address);
    void *memory = mmap(address, size, protection, flags, fd, offset);
    if (memory != MAP_FAILED || protection != (PROT_READ | PROT_WRITE))
        return memory;
    if (!(flags & MAP_FIXED))
        return take_spare(size);
    /* Go is opening more of its own reservation. mprotect only moves the border between two
     * mappings, which no limit on their number or on locked memory forbids. */
    return mprotect(address, size, protection) == 0 ? address : MAP_FAILED;
}

uintptr_t __wrap_x_cgo_mmap(void *address, uintptr_t size, int32_t protection, int32_t flags,
                            int32_t fd, uint32_t offset) {
    void *memory = map(address, size, protection, flags, fd, offset);
    return memory == MAP_FAILED ? (uintptr_t)errno : (uintptr_t)memory;
}

/* Splitting a mapping fails at their limit, and then only the address space is lost. */
void __wrap_x_cgo_munmap(void *address, uintptr_t size) {
    bool is_spare = (uintptr_t)address - (uintptr_t)spare < SPARE_SIZE;
    if (is_spare || munmap(address, size) != 0)
        madvise(address, size, MADV_DONTNEED);
}
