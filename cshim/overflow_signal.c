/* The SIGSEGV handler: telling an overflow from other faults, and passing those on. */
#include <errno.h>
#include <setjmp.h>

#include "overflow.h"

enum {
    LARGEST_FRAME =
        1024 * 1024,         /* one that jumps further than this past the limit goes unnoticed */
    PROBE_REACH = 64 * 1024, /* how far below the stack pointer compilers touch the stack */
    SIGNAL_FRAME = 16 * 1024
};

/* The address that the thread could not use as stack, or 0 for any other kind of fault. */
static uintptr_t overflow_address(const ts_thread *self, const siginfo_t *info, uintptr_t sp) {
    uintptr_t address = (uintptr_t)info->si_addr, limit = self->stack_low;
    uintptr_t floor = (self->attached ? limit : self->guard_low) - LARGEST_FRAME;
    if (info->si_code <= 0 || limit == 0 || sp < floor)
        return 0;
    if (info->si_code == SI_KERNEL) /* it may have had no room to deliver another signal */
        address = sp - SIGNAL_FRAME;
    return address < limit && address + PROBE_REACH >= sp ? address : 0;
}

static __attribute__((noinline)) bool survives(ts_thread *self, uintptr_t address,
                                               ucontext_t *context) {
    int saved_errno = errno;
    uint64_t mask = ts_mask_signals(SIG_SETMASK, TS_HOST_SIGNALS);
    ts_walk walk;
    ts_walk_from(self, context, &walk);
    bool recovered = ts_recover(self, address, context, &walk);
    if (!recovered) /* a diverted frame hides those beyond it */
        ts_report_overflow(self, self->overflow.diverted ? ts_trace_of(self) : &walk.trace);
    ts_mask_signals(SIG_SETMASK, mask);
    errno = saved_errno;
    return recovered;
}

/* Does what the kernel would have done with the action. */
static void pass_on(struct sigaction *action, siginfo_t *info, void *context) {
    struct sigaction taken = *action;
    bool sent = info->si_code <= 0;
    if (taken.sa_handler == SIG_IGN && sent)
        return;
    if (taken.sa_handler == SIG_DFL || taken.sa_handler == SIG_IGN) {
        signal(SIGSEGV, SIG_DFL);
        if (sent || info->si_code == SI_KERNEL) /* any other fault repeats itself */
            raise(SIGSEGV);
        return;
    }
    if (taken.sa_flags & SA_RESETHAND)
        action->sa_handler = SIG_DFL;
    if (taken.sa_flags & SA_SIGINFO)
        taken.sa_sigaction(SIGSEGV, info, context);
    else
        taken.sa_handler(SIGSEGV);
}

static void on_fault(struct sigaction *earlier, siginfo_t *info, void *context) {
    ts_thread *self = ts_local.self;
    if (self && self->overflow.escape)
        _longjmp(*(jmp_buf *)self->overflow.escape, 1);
    uintptr_t address = self && info ? overflow_address(self, info, *ts_context_sp(context)) : 0;
    if (!address || !survives(self, address, context))
        pass_on(earlier, info ? info : &(siginfo_t){.si_code = SI_USER}, context);
}

/* A handler that replaced ours may chain to it. So each time that we get in front again, it is
 * with another function, which knows its own predecessor. */
enum { LAYERS = 4 };
static struct sigaction earlier[LAYERS];

#define LAYER(n)                                                                                   \
    static void layer_##n(int signal, siginfo_t *info, void *context) {                            \
        (void)signal;                                                                              \
        on_fault(&earlier[n], info, context);                                                      \
    }
LAYER(0)
LAYER(1)
LAYER(2)
LAYER(3)
static void (*const layers[LAYERS])(int, siginfo_t *, void *) = {layer_0, layer_1, layer_2,
                                                                 layer_3};

static void get_in_front(void) {
    static int used;
    struct sigaction now;
    sigaction(SIGSEGV, NULL, &now);
    int layer = used;
    for (int i = 0; i < used; i++) {
        if (now.sa_sigaction == layers[i])
            return;
        if (now.sa_sigaction == earlier[i].sa_sigaction)
            layer = i;
    }
    if (layer == LAYERS)
        return;
    used += layer == used;
    earlier[layer] = now;
    /* With its mask and flags, the earlier handler runs as it asked to. */
    now.sa_sigaction = layers[layer];
    now.sa_flags = (now.sa_flags & ~SA_RESETHAND) | SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGSEGV, &now, NULL);
}

void ts_handle_faults(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    get_in_front();
    pthread_mutex_unlock(&lock);
}
