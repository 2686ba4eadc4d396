#include "inject.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <locale.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static _Atomic pid_t armed_thread;
static _Atomic int countdown;
static _Atomic bool lasts;
static const char *_Atomic first_fault;

void plan_fault(int nth, bool lasting) {
    countdown = nth;
    lasts = lasting;
    first_fault = NULL;
}

void arm(void) {
    armed_thread = gettid();
}

void disarm(void) {
    armed_thread = 0;
    lasts = lasts && !first_fault;
}

bool pause_faults(void) {
    pid_t self = gettid();
    return atomic_compare_exchange_strong(&armed_thread, &self, 0);
}

const char *fault_made(void) {
    return first_fault;
}

static bool must_fail_on(pid_t thread, const char *call) {
    if (thread != armed_thread)
        return false;
    if (--countdown != 0)
        return countdown < 0 && lasts;
    first_fault = call;
    return true;
}

bool must_fail(const char *call) {
    bool fails = armed_thread && must_fail_on(gettid(), call);
    if (fails)
        errno = ENOMEM;
    return fails;
}

/* ---- libc ---- */

void *__libc_malloc(size_t);
void *__libc_calloc(size_t, size_t);
void *__libc_realloc(void *, size_t);

void *malloc(size_t size) {
    return must_fail("malloc") ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size) {
    return must_fail("calloc") ? NULL : __libc_calloc(count, size);
}

void *realloc(void *block, size_t size) {
    return must_fail("realloc") ? NULL : __libc_realloc(block, size);
}

/* It fails as a whole, because glibc remembers a failure inside it; see docs/exhaustion.md. */
locale_t newlocale(int mask, const char *name, locale_t base) {
    if (must_fail("newlocale"))
        return 0;
    locale_t locale;
    UNFAILING(locale = ((__typeof__(newlocale) *)dlsym(RTLD_NEXT, "newlocale"))(mask, name, base));
    return locale;
}

/* ---- System calls ---- */

/* The error with which a system call can fail, or 0 if it acquires nothing for the library. The
 * shortages in exhaustion.c cover the memory that Go maps for itself. */
static int failure_of(const struct seccomp_data *call, const char **name) {
    static uint64_t stack_size; /* of the library's latest, which tells them from glibc's blocks */
    switch (call->nr) {
    case SYS_mmap:
        if (call->args[3] & MAP_STACK && call->args[3] & MAP_NORESERVE)
            stack_size = call->args[1];
        return *name = "mmap", call->args[3] & MAP_STACK ? ENOMEM : 0;
    case SYS_mprotect:
        return *name = "mprotect", call->args[2] == PROT_NONE ? ENOMEM : 0;
    case SYS_madvise:
        return *name = "madvise", ENOMEM;
    case SYS_munmap: /* it takes a mapping when it splits one */
        return *name = "munmap", call->args[1] == stack_size ? ENOMEM : 0;
    case SYS_eventfd2:
        return *name = "eventfd", EMFILE;
    case SYS_fcntl:
        return *name = "dup", call->args[1] == F_DUPFD_CLOEXEC ? EMFILE : 0;
    default:
        return *name = "clone", EAGAIN;
    }
}

static sem_t listening;
static int listener;

static void *supervise(void *unused) {
    await(&listening);
    for (;;) {
        struct seccomp_notif call = {0};
        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0)
            continue;
        const char *name;
        int code = failure_of(&call.data, &name);
        struct seccomp_notif_resp answer = {.id = call.id};
        if (code && must_fail_on(call.pid, name))
            answer.error = -code;
        else
            answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
        ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
    }
    return unused;
}

#define WATCH(name)                                                                                \
    BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_##name, 0, 1), BPF_STMT(BPF_RET, SECCOMP_RET_USER_NOTIF)

void watch_system_calls(void) {
    pthread_t supervisor;
    OK(sem_init(&listening, 0, 0));
    OK(pthread_create(&supervisor, NULL, supervise, NULL));
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        WATCH(mmap),
        WATCH(mprotect),
        WATCH(madvise),
        WATCH(munmap),
        WATCH(eventfd2),
        WATCH(fcntl),
        WATCH(clone),
        WATCH(clone3),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    OK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                       &(struct sock_fprog){sizeof rules / sizeof *rules, rules});
    CHECK(listener >= 0);
    OK(sem_post(&listening));
}
