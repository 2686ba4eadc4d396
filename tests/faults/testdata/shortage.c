#include "shortage.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

enum { SMALL_THREAD = 512 << 10 };

static int limited;
static struct rlimit earlier;

static void limit(int resource, rlim_t value) {
    OK(getrlimit(limited = resource, &earlier));
    OK(setrlimit(resource, &(struct rlimit){value < earlier.rlim_max ? value : earlier.rlim_max,
                                            earlier.rlim_max}));
}

static void lift_limit(void) {
    OK(setrlimit(limited, &earlier));
}

/* The limits on threads and on locked memory do not bind root. */
static void give_up_root(void) {
    uid_t unused = 0x40000000 + getpid();
    if (getuid() == 0 && setresuid(unused, unused, unused) != 0) /* a container may have few ids */
        OK(setresuid(65533, 65533, 65533));
    OK(prctl(PR_SET_DUMPABLE, 1));
}

static void limit_threads(size_t room) {
    give_up_root();
    limit(RLIMIT_NPROC, room ? usage_now().tasks + room : 0);
}

static void limit_address_space(size_t room) {
    limit(RLIMIT_AS, usage_now().mapped_kib * 1024 + room * SMALL_THREAD);
}

static void limit_descriptors(size_t room) {
    int lowest_free = dup(STDOUT_FILENO);
    OK(close(lowest_free));
    limit(RLIMIT_NOFILE, lowest_free + room);
}

static void limit_locked_memory(size_t room) {
    give_up_root();
    limit(RLIMIT_MEMLOCK, room * SMALL_THREAD + 1);
    OK(mlockall(MCL_FUTURE));
}

static void unlock_memory(void) {
    OK(munlockall());
    lift_limit();
}

static char *filler;
static size_t filler_size;

/* Pages of alternating protection are a mapping each. mmap allows one more than mprotect does. */
static void fill_mappings(size_t room) {
    size_t page = getpagesize(), most;
    FILE *setting = fopen("/proc/sys/vm/max_map_count", "r");
    CHECK(setting && fscanf(setting, "%zu", &most) == 1 && fclose(setting) == 0);
    filler_size = (most + 4) * page;
    filler = mmap(NULL, filler_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(filler != MAP_FAILED);
    char *last = filler + filler_size - page, *at = filler + page;
    OK(munmap(last, page));
    while (mprotect(at, page, PROT_READ) == 0)
        at += 2 * page;
    CHECK_EQ(errno, ENOMEM);
    mprotect(last - page, page, PROT_READ);
    CHECK(mmap(last, page, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == last);
    if (room)
        OK(mprotect(filler, room * 2 * page, PROT_NONE));
}

static void free_mappings(void) {
    OK(munmap(filler, filler_size));
}

const shortage *shortage_named(const char *name) {
    static const shortage all[] = {
        {"threads", limit_threads, lift_limit, EAGAIN, "no more threads"},
        {"address_space", limit_address_space, lift_limit, ENOMEM, "memory"},
        {"mappings", fill_mappings, free_mappings, ENOMEM, "memory"},
        {"locked_memory", limit_locked_memory, unlock_memory, ENOMEM, "locked memory"},
        {"descriptors", limit_descriptors, lift_limit, 0, NULL},
    };
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        if (strcmp(all[i].name, name) == 0)
            return &all[i];
    FAIL("no shortage of %s", name);
}
