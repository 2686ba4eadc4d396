#include "ways.h"

#include <locale.h>
#include <sys/mman.h>
#include <sys/syscall.h>

long owed;

void owe(void) {
    __atomic_add_fetch(&owed, 1, __ATOMIC_RELAXED);
}

void repay(void *unused) {
    (void)unused;
    CHECK(__atomic_sub_fetch(&owed, 1, __ATOMIC_RELAXED) >= 0);
}

void await_repayment(void) {
    EVENTUALLY(__atomic_load_n(&owed, __ATOMIC_RELAXED) == 0);
}

/* Takes what only the library can give back, and checks that the state is the thread's own. */
static void use_state(void) {
    CHECK_EQ(crt_rand(), 41);
    CHECK(!crt_strtok(NULL, " "));
    char words[] = "two words";
    CHECK(crt_strtok(words, " "));
    CHECK(crt_setlocale(LC_CTYPE, "C.UTF-8"));
    CHECK(!crt_setlocale(-1, "C")); /* leaves an error text */
    owe();
    OK(thread_at_exit(repay, NULL));
    if (!thread_get_data(&owed)) { /* a helper keeps it from job to job */
        owe();
        OK(thread_set_data(&owed, &owed, repay));
    }
}

static void *result_of(enum ending ending) {
    return (void *)(uintptr_t)(1000 + ending);
}

void *end_as_told(void *ending) {
    use_state();
    return end_at_once(ending);
}

void *end_at_once(void *arg) {
    enum ending ending = (uintptr_t)arg;
    switch (ending) {
    case EXITS_ATTACHED: {
        thread_options options = THREAD_OPTIONS_INIT;
        options.locale = "C.UTF-8";
        int code = thread_attach(&options);
        CHECK(code == 0 || code == ESHUTDOWN);
        thread_exit(result_of(ending));
    }
    case THREAD_EXITS:
        thread_exit(result_of(ending));
    case PTHREAD_EXITS:
        pthread_exit(result_of(ending));
    case IS_CANCELLED:
        OK(pthread_cancel(pthread_self()));
        pthread_testcancel();
        FAIL("not cancelled");
    case FAILS:
        thread_fail("as planned");
    case SETS_FAILURE:
        OK(thread_set_failure("as planned"));
        break;
    case AWAITS_STOP:
        CHECK_EQ(thread_sleep(THREAD_FOREVER), ECANCELED);
        break;
    default:
        break;
    }
    return result_of(ending);
}

void check_ending(enum ending ending, int code, void *result) {
    if (ending == FAILS || ending == SETS_FAILURE)
        REFUSED(code, EOWNERDEAD, "as planned");
    else
        CHECK_EQ(code, ending == IS_CANCELLED ? ECANCELED : 0);
    CHECK(result == (code ? NULL : result_of(ending)));
}

static void *allocate(void *context, size_t size, size_t alignment) {
    (void)context, (void)alignment;
    void *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED)
        return NULL;
    owe();
    return block;
}

static void release(void *context, void *block, size_t size) {
    *(volatile char *)block = 0; /* faults if the guard is still there */
    OK(munmap(block, size));
    repay(context);
}

thread_options setup(unsigned which) {
    static const thread_stack_allocator allocator = {allocate, release, NULL};
    static const thread_options setups[SETUPS] = {
        {0},
        {.stack_size = 64 << 10, .name = "small"},
        {.stack_size = 1 << 20, .guard_size = 4 << 20},
        [OWN_STACK] = {.stack_size = 128 << 10, .allocator = &allocator},
        {.locale = "C.UTF-8", .flags = THREAD_BACKGROUND},
        {.stack_size = 128 << 10, .flags = THREAD_CATCH_OVERFLOW},
        {.stack_size = 128 << 10, .flags = THREAD_MEASURE_STACK, .name = "measured"},
        {.stack_size = 128 << 10, .flags = THREAD_SCRUB_STACK},
    };
    thread_options options = setups[which % SETUPS];
    options.size = sizeof options;
    return options;
}

void *check_guard(void *arg) {
    /* rt_sigprocmask reads its argument before it rejects the operation, and needs no descriptor.
     */
    char *low = info_of(thread_self()).stack_low;
    CHECK(syscall(SYS_rt_sigprocmask, -1, low, NULL, 8) < 0 && errno == EINVAL);
    CHECK(syscall(SYS_rt_sigprocmask, -1, low - 8, NULL, 8) < 0 && errno == EFAULT);
    return arg;
}
