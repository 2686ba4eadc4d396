/* What valgrind and the sanitizers must be told. None is needed to build this file, and without
 * them every function here does nothing. */
#include "ts_checkers.h"
#include "ts_thread.h"

enum { VALGRIND_IS_RUNNING = 0x1001, MEMCHECK_MAKE_UNDEFINED = 0x4d430001 };

/* Valgrind spots a client request by rotations that add up to no change. */
static uintptr_t ask_valgrind(uintptr_t request, uintptr_t first, uintptr_t second) {
    uintptr_t block[6] = {request, first, second};
#if defined(__x86_64__)
    uintptr_t answer = 0;
    __asm__ volatile("rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi;"
                     "xchgq %%rbx, %%rbx"
                     : "+d"(answer)
                     : "a"(block)
                     : "cc", "memory");
#elif defined(__aarch64__)
    register uintptr_t answer __asm__("x3") = 0;
    register uintptr_t *argument __asm__("x4") = block;
    __asm__ volatile("ror x12, x12, #3; ror x12, x12, #13; ror x12, x12, #51; ror x12, x12, #61;"
                     "orr x10, x10, x10"
                     : "+r"(answer)
                     : "r"(argument)
                     : "cc", "memory");
#else
#error "threadshim supports amd64 and arm64"
#endif
    return answer;
}

bool ts_under_valgrind(void) {
    return ask_valgrind(VALGRIND_IS_RUNNING, 0, 0) != 0;
}

/* Memcheck takes everything below a thread's last stack pointer to be off limits. */
void ts_checkers_recycle(uintptr_t low, size_t size) {
    ask_valgrind(MEMCHECK_MAKE_UNDEFINED, low, size);
}

#define FROM_SANITIZER __attribute__((weak, visibility("default")))
FROM_SANITIZER void __lsan_ignore_object(const void *block);
FROM_SANITIZER void __asan_unpoison_memory_region(const volatile void *address, size_t size);
FROM_SANITIZER void __tsan_acquire(void *address);
FROM_SANITIZER void __tsan_release(void *address);
FROM_SANITIZER void AnnotateIgnoreWritesBegin(const char *file, int line);
FROM_SANITIZER void AnnotateIgnoreWritesEnd(const char *file, int line);

void ts_checkers_keep(const void *block) {
    if (__lsan_ignore_object && block)
        __lsan_ignore_object(block);
}

/* A cancellation leaves the red zones of the frames that it unwinds poisoned. Our callers'
 * frames may lie on them by now. */
void ts_checkers_unwound(void) {
    if (!__asan_unpoison_memory_region)
        return;
    const size_t most = 64 << 20; /* the main thread's stack may have no limit */
    size_t unused = ts_stack_remaining();
    uintptr_t low = ts_local.stack_low + (unused > most ? unused - most : 0);
    if (unused > 0)
        __asan_unpoison_memory_region((void *)low, ts_local.stack_high - low);
}

/* Go's race detector has a __tsan_acquire of another shape, and some hosts bring annotations of
 * their own. Only ThreadSanitizer for C has both. */
static bool under_tsan(void) {
    return AnnotateIgnoreWritesBegin && __tsan_acquire;
}

size_t ts_checkers_minimum_stack(void) {
    return under_tsan() ? 256 * 1024 : 0;
}

bool ts_checkers_allow_join(void) {
    return !under_tsan();
}

bool ts_checkers_allow_try_join(pthread_t id) {
    pthread_attr_t attr;
    if (!under_tsan() || pthread_getattr_np(id, &attr) != 0)
        return true;
    int state;
    pthread_attr_getdetachstate(&attr, &state);
    pthread_attr_destroy(&attr);
    return state == PTHREAD_CREATE_JOINABLE;
}

/* ThreadSanitizer cannot see Go's locks. It is shown one lock that every visit to Go takes, and
 * told to ignore the libc calls made during the visit. */
static char go_lock;

void ts_checkers_publish(void) {
    if (under_tsan())
        __tsan_release(&go_lock);
}

void ts_checkers_observe(void) {
    if (under_tsan())
        __tsan_acquire(&go_lock);
}

void ts_checkers_enter_go(void) {
    if (under_tsan()) {
        ts_checkers_publish();
        AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
    }
}

void ts_checkers_leave_go(void) {
    if (under_tsan()) {
        AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
        ts_checkers_observe();
    }
}
