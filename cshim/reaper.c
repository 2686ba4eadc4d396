/* The reaper's thread. What it does is decided in Go; it is a C thread so that it can run a
 * user's `free`, and so that failing to start it is an error and not an abort. */
#include <errno.h>

#include "ts_step.h"

ts_reaper_link ts_reaper;

enum { ROOM = 256 * 1024 };

static size_t used_by_glibc;
static uint32_t started;

static void *reaper_main(void *ticket) {
    ts_mask_signals(SIG_SETMASK, TS_HOST_SIGNALS);
    ts_show_name("threadshim");
    if (ts_stack_remaining() >= ROOM / 2)
        used_by_glibc = ts_local.stack_high - (uintptr_t)__builtin_frame_address(0);
    bool measured = used_by_glibc > 0;
    __atomic_store_n(&ts_reaper.bell, measured ? &ts_local.bell : NULL, __ATOMIC_RELEASE);
    __atomic_store_n(&started, 1, __ATOMIC_RELEASE);
    ts_wake(&started);
    return measured ? ts_serve(ticket) : NULL;
}

static int start(uintptr_t ticket, size_t stack_size) {
    pthread_attr_t attr;
    int code = pthread_attr_init(&attr);
    if (code)
        return code;
    pthread_attr_setstacksize(&attr, stack_size + ROOM); /* static TLS may fill the rest */
    pthread_attr_setdetachstate(&attr, PTHREAD_CREATE_DETACHED);
    pthread_t id;
    started = 0;
    code = pthread_create(&id, &attr, reaper_main, (void *)ticket);
    pthread_attr_destroy(&attr);
    if (code)
        return code;
    ts_wait_while(&started, 0, TS_NO_DEADLINE);
    return used_by_glibc ? 0 : ENOMEM;
}

/* A default stack can be all that a process may lock. A user's `free` then gets less. */
int ts_reaper_start(uintptr_t ticket, size_t stack_size, size_t *used_at_start) {
    int code = start(ticket, stack_size);
    size_t usual = ts_default_stack_size();
    if (code == EAGAIN && stack_size >= usual && start(ticket, stack_size - usual) == 0)
        code = 0;
    *used_at_start = used_by_glibc;
    return code;
}

/* Async-signal-safe. */
void ts_reaper_ring(void) {
    uint32_t *bell = __atomic_load_n(&ts_reaper.bell, __ATOMIC_ACQUIRE);
    if (bell && __atomic_exchange_n(bell, 1, __ATOMIC_SEQ_CST) == 0)
        ts_wake(bell);
}
