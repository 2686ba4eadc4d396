/* Facts about the process that we are a guest in. */
#include <errno.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>

#include "ts_thread.h"

/* Go's threads do not exist in a forked child, so entering Go there could hang. */
bool ts_forked;

/* The way by which Go's key destructor enters the runtime as a thread ends. It skips a NULL one. */
extern void (*x_crosscall2_ptr)(void) __attribute__((weak));

static void note_fork(void) {
    ts_forked = true;
    if (&x_crosscall2_ptr)
        x_crosscall2_ptr = NULL;
}

__attribute__((constructor(101))) static void watch_for_fork(void) {
    pthread_atfork(NULL, NULL, note_fork);
}

static int survey_module(struct dl_phdr_info *module, size_t size, void *arg) {
    (void)size;
    ts_host *host = arg;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_GNU_STACK && segment->p_flags & PF_X)
            host->executable_stacks = true;
        if (segment->p_type != PT_TLS)
            continue;
        host->tls_size += segment->p_memsz + segment->p_align;
        if (segment->p_align > host->tls_alignment)
            host->tls_alignment = segment->p_align;
    }
    return 0;
}

ts_host ts_host_survey(void) {
    ts_host host = {.minimum_stack = (size_t)sysconf(_SC_THREAD_STACK_MIN),
                    .minimum_signal_stack = getauxval(AT_MINSIGSTKSZ)};
    dl_iterate_phdr(survey_module, &host);
    return host;
}

size_t ts_default_stack_size(void) {
    pthread_attr_t attr;
    size_t size;
    if (pthread_getattr_default_np(&attr) != 0) /* it allocates for a default affinity */
        pthread_attr_init(&attr);
    pthread_attr_getstacksize(&attr, &size);
    pthread_attr_destroy(&attr);
    return size;
}

/* The main thread's stack, where /proc is missing or no descriptor is left to read it with. The
 * program's file name lies at the very top, and `ulimit -s` counts from there. */
static void estimate_main_stack(void) {
    const rlim_t usual = 8 << 20;
    struct rlimit limit;
    uintptr_t page = (uintptr_t)getpagesize();
    getrlimit(RLIMIT_STACK, &limit);
    ts_local.stack_high = (getauxval(AT_EXECFN) + page) & -page;
    ts_local.stack_low =
        ts_local.stack_high + page - (limit.rlim_cur == RLIM_INFINITY ? usual : limit.rlim_cur);
}

/* Asks once per thread: on the main thread glibc reads /proc for the answer. */
void ts_learn_stack(void) {
    if (ts_local.stack_high)
        return;
    int saved_errno = errno;
    pthread_attr_t attr;
    if (pthread_getattr_np(pthread_self(), &attr) == 0) {
        void *low;
        size_t size;
        pthread_attr_getstack(&attr, &low, &size);
        pthread_attr_destroy(&attr);
        ts_local.stack_low = (uintptr_t)low;
        ts_local.stack_high = (uintptr_t)low + size;
    } else if (gettid() == getpid() && !ts_forked) {
        estimate_main_stack();
    }
    errno = saved_errno;
}

size_t ts_stack_remaining(void) {
    ts_learn_stack();
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    return here > ts_local.stack_low && here < ts_local.stack_high ? here - ts_local.stack_low : 0;
}
