/* A thread's signal mask and alternate signal stack. */
#include <sys/syscall.h>
#include <unistd.h>

#include "ts_thread.h"

uint64_t ts_mask_signals(int how, uint64_t mask) {
    uint64_t before = 0;
    syscall(SYS_rt_sigprocmask, how, &mask, &before, sizeof mask);
    return before;
}

void ts_prepare_signals(const ts_thread *self) {
    /* AddressSanitizer brings a signal stack, and unmaps whichever it finds at the end. */
    stack_t ours = {.ss_sp = (void *)self->signal_low,
                    .ss_size = self->signal_high - self->signal_low};
    stack_t theirs;
    if (sigaltstack(&ours, &theirs) == 0 && !(theirs.ss_flags & SS_DISABLE))
        sigaltstack(&theirs, NULL);
    ts_mask_signals(SIG_SETMASK, self->signal_mask & ~TS_FAULT_SIGNALS);
}
