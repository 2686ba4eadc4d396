/* Stack sizes, guards, the cache and scrubbing. -DHOST_TLS=n adds n bytes of static TLS. */
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

#include "check.h"

#ifdef HOST_TLS
__thread _Alignas(32768) char host_tls[HOST_TLS];
#endif

static thread_options sized(size_t stack_size, size_t guard_size) {
    thread_options options = THREAD_OPTIONS_INIT;
    options.stack_size = stack_size;
    options.guard_size = guard_size;
    return options;
}

static void *touch(void *size) {
    volatile char frame[(size_t)size + 1];
    for (size_t i = 0; i <= (size_t)size; i += 512)
        frame[(size_t)size - i] = 1;
    frame[0] = 1;
    return (void *)(uintptr_t)frame[0];
}

static void *use_all_of(void *size) {
    CHECK(thread_stack_remaining() >= (size_t)size);
    thread_info info = info_of(thread_self());
    CHECK(info.stack_size >= (size_t)size);
    CHECK((char *)info.stack_low + info.stack_size < (char *)info.stack_high);
    return NULL;
}

CASE(the_asked_size_is_all_usable) {
    const size_t sizes[] = {1, 42, 16383, 32768, 65537, 1000003, 1 << 20};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        thread_options options = sized(sizes[i], sizes[i]);
        join(start(&options, touch, (void *)sizes[i]));
        thread_handle thread = start(&options, use_all_of, (void *)(sizes[i] - sizes[i] / 64));
        CHECK(info_of(thread).stack_size >= sizes[i] && info_of(thread).guard_size >= sizes[i]);
        join(thread);
    }
}

CASE(the_defaults_are_those_of_a_pthread_and_a_64_kib_guard) {
    pthread_attr_t attr;
    size_t size;
    pthread_attr_init(&attr);
    pthread_attr_getstacksize(&attr, &size);
    thread_handle thread = start(NULL, return_arg, NULL);
    CHECK_EQ(info_of(thread).stack_size, size);
    CHECK_EQ(info_of(thread).guard_size, 65536);
    join(thread);
    CHECK(thread_stack_remaining() > 0);
}

CASE(the_largest_sizes_work_or_fail_cleanly) {
    thread_options options = sized((size_t)64 << 30, (size_t)64 << 30);
    thread_handle thread;
    int status = thread_create(&thread, &options, touch, (void *)100000);
    if (status == 0)
        join(thread);
    else
        REFUSED(status, ENOMEM, "68719476736 bytes");
}

static __thread sigjmp_buf escape;
static __thread char *fault_address;

static void on_fault(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)context;
    fault_address = info->si_addr;
    siglongjmp(escape, 1);
}

static int recurse(int depth) {
    volatile char frame[256];
    frame[0] = (char)depth;
    return depth < 0 ? 0 : recurse(depth + 1) + frame[0];
}

static void *overflow(void *arg) {
    thread_info info = info_of(thread_self());
    char *low = info.stack_low;
    if (!sigsetjmp(escape, 1))
        recurse(0);
    CHECK(fault_address < low && fault_address >= low - 4096);
    for (volatile size_t below = 1; below <= info.guard_size; below += 4095) {
        if (!sigsetjmp(escape, 1)) {
            *(volatile char *)(low - below) = 1;
            FAIL("no fault %zu bytes below the stack", (size_t)below);
        }
    }
    return arg;
}

static sem_t filled, may_check;

static void *keep_pattern(void *arg) {
    volatile char pattern[60000];
    for (size_t i = 0; i < sizeof pattern; i++)
        pattern[i] = (char)i;
    sem_post(&filled);
    await(&may_check);
    for (size_t i = 0; i < sizeof pattern; i++)
        CHECK_EQ(pattern[i], (char)i);
    return arg;
}

/* With the argument "locked", the kernel refuses guard regions and mprotect takes over. */
SCRIPT(the_guard_faults_and_spares_the_neighbours) {
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    thread_options options = sized(65536, 0), suspended = options;
    suspended.flags = THREAD_SUSPENDED;
    join(start(NULL, return_arg, NULL));
    OK(sigaction(SIGSEGV, &action, NULL));
    if (script_args[0])
        OK(mlockall(MCL_FUTURE | MCL_ONFAULT));
    sem_init(&filled, 0, 0);
    sem_init(&may_check, 0, 0);
    for (int warm = 0; warm < 2; warm++) {
        thread_handle above = start(&options, keep_pattern, NULL);
        thread_handle middle = start(&suspended, overflow, NULL);
        thread_handle below = start(&options, keep_pattern, NULL);
        await(&filled);
        await(&filled);
        OK(thread_resume(middle));
        join(middle);
        sem_post(&may_check);
        sem_post(&may_check);
        join(above);
        join(below);
    }
}

static void *recurse_forever(void *arg) {
    return (char *)arg + recurse(0);
}

SCRIPT(overflow_without_a_handler) {
    thread_options options = sized(65536, 0);
    join(start(&options, recurse_forever, NULL));
}

static void *where_am_i(void *arg) {
    (void)arg;
    return info_of(thread_self()).stack_high;
}

static bool is_mapped(void *address) {
    unsigned char resident;
    return mincore((char *)address - sysconf(_SC_PAGESIZE), 1, &resident) == 0;
}

CASE(a_stack_is_reused_until_it_is_trimmed) {
    void *first = join(start(NULL, where_am_i, NULL));
    uint64_t reused = stats().stacks_reused;
    CHECK(join(start(NULL, where_am_i, NULL)) == first);
    CHECK_EQ(stats().stacks_reused, reused + 1);
    CHECK(stats().stacks_cached > 0 && is_mapped(first));
    OK(thread_trim());
    CHECK_EQ(stats().stacks_cached, 0);
    CHECK(!is_mapped(first));
}

static void *note_place(void *place) {
    __atomic_store_n((void **)place, where_am_i(NULL), __ATOMIC_RELEASE);
    return NULL;
}

SCRIPT(an_unjoined_threads_stack_is_unmapped_with_no_further_call) {
    void *place = NULL;
    thread_options options = with_flags(THREAD_AUTO_RELEASE);
    start(&options, note_place, &place);
    EVENTUALLY(__atomic_load_n(&place, __ATOMIC_ACQUIRE) && !is_mapped(place));
    thread_stats now = stats();
    CHECK_EQ(now.threads_live + now.stacks_live + now.stacks_cached + now.states_live, 0);
}

CASE(a_scrubbed_stack_does_not_stay_in_the_process) {
    thread_options options = with_flags(THREAD_SCRUB_STACK);
    CHECK(!is_mapped(join(start(&options, where_am_i, NULL))));
}

static void *check_no_huge_pages(void *arg) {
    FILE *maps = fopen("/proc/self/smaps", "r");
    char line[512];
    bool mine = false;
    for (uintptr_t low, high; fgets(line, sizeof line, maps);) {
        if (sscanf(line, "%lx-%lx ", &low, &high) == 2)
            mine = low <= (uintptr_t)line && (uintptr_t)line < high;
        else if (mine && strncmp(line, "VmFlags:", 8) == 0)
            break;
    }
    CHECK(mine && strstr(line, " nh"));
    fclose(maps);
    return arg;
}

SCRIPT(stacks_get_no_huge_pages) {
    join(start(NULL, check_no_huge_pages, NULL));
}
