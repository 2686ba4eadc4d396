#include "native.h"

#include <fcntl.h>
#include <sys/mman.h>

__attribute__((noinline)) int use_stack(size_t bytes) {
    volatile char frame[1000];
    frame[0] = 1;
    return (bytes > 1024 ? use_stack(bytes - 1024) : 0) + frame[0];
}

int next_thread_local(void) {
    static __thread int count;
    return ++count;
}

int fail_to_open(void) {
    return open("", O_RDONLY);
}

static long held;

void *allocate_stack(void *context, size_t size, size_t alignment) {
    (void)context, (void)alignment;
    __atomic_add_fetch(&held, 1, __ATOMIC_SEQ_CST);
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

void free_stack(void *context, void *base, size_t size) {
    (void)context;
    __atomic_sub_fetch(&held, 1, __ATOMIC_SEQ_CST);
    munmap(base, size);
}

long blocks_held(void) {
    return __atomic_load_n(&held, __ATOMIC_SEQ_CST);
}

static void *sleeper(void *arg) {
    thread_sleep(THREAD_FOREVER);
    return arg;
}

int start_sleeper(thread_group_handle group) {
    thread_options options = THREAD_OPTIONS_INIT;
    options.flags = THREAD_AUTO_RELEASE;
    options.name = "c-sleeper";
    options.group = group;
    return thread_create(NULL, &options, sleeper, NULL);
}
