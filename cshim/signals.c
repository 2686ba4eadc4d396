/* A thread's signal mask and alternate signal stack. */
#include <signal.h>

#include "ts_thread.h"

/* A fault that arrives while its signal is blocked kills the process without any handler. */
static const int fault_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
enum { FAULT_SIGNALS = sizeof fault_signals / sizeof *fault_signals };

void ts_block_signals(sigset_t *before) {
    sigset_t blocked;
    sigfillset(&blocked);
    for (int i = 0; i < FAULT_SIGNALS; i++)
        sigdelset(&blocked, fault_signals[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, before);
}

void ts_prepare_signals(const ts_thread *self) {
    /* AddressSanitizer brings a signal stack, and unmaps whichever it finds at the end. */
    stack_t ours = {.ss_sp = (void *)self->signal_low,
                    .ss_size = self->signal_high - self->signal_low};
    stack_t theirs;
    if (sigaltstack(&ours, &theirs) == 0 && !(theirs.ss_flags & SS_DISABLE))
        sigaltstack(&theirs, NULL);

    sigset_t faults;
    sigemptyset(&faults);
    for (int i = 0; i < FAULT_SIGNALS; i++)
        sigaddset(&faults, fault_signals[i]);
    pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
}
