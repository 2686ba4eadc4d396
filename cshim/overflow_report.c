/* The report of an overflow that is not caught. The thread may hold any lock, so it writes the
 * first lines itself, with none, and waits only so long for the reaper to name the frames. */
#include <errno.h>
#include <link.h>
#include <poll.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "overflow.h"

static const int64_t SECOND = 1000 * 1000 * 1000, PATIENCE = 5000LL * 1000 * 1000;
enum { ROUNDS = 12, BARE_FRAMES = 16 };

ts_report ts_overflow_report;
size_t ts_stack_overhead;
static clockid_t reaper_clock; /* of its processor time; 0 until it has seen the request */

static char *put(char *out, const char *text) {
    return mempcpy(out, text, strlen(text));
}

static char *put_number(char *out, uint64_t number, unsigned base) {
    if (number >= base)
        out = put_number(out, number / base, base);
    *out = "0123456789abcdef"[number % base];
    return out + 1;
}

/* Escapes what could end the quotes or steer a terminal, UTF-8's C1 controls included. */
static char *put_escaped(char *out, const char *text, size_t limit) {
    const unsigned char *at = (const unsigned char *)text, *end = at + strnlen(text, limit);
    for (bool in_c1 = false; at < end; at++) {
        bool starts_c1 = *at == 0xc2 && at[1] < 0xa0;
        if (*at < ' ' || *at == 0x7f || starts_c1 || in_c1) {
            out = put_number(put(out, *at < 16 ? "\\x0" : "\\x"), *at, 16);
        } else {
            out = put(out, *at == '"' || *at == '\\' ? "\\" : "");
            *out++ = (char)*at;
        }
        in_c1 = starts_c1;
    }
    return out;
}

size_t ts_advise(const ts_thread *self, char *out) {
    size_t kib =
        (self->stack_high - self->stack_low - (self->attached ? 0 : ts_stack_overhead)) / 1024;
    char *end = put_number(put(out, "its stack of "), kib % 1024 ? kib : kib / 1024, 10);
    end = put(put(end, kib % 1024 ? " KiB" : " MiB"), " is used up\nto raise it, ");
    if (!self->attached)
        end = put(end, "set stack_size (Go: StackSize) in the thread's options, or "
                       "THREADSHIM_STACK_SIZE if they have none");
    else if (self->tid == getpid())
        end = put(end, "use `ulimit -s`, or run the code with thread_run_main");
    else
        end = put(end, "use pthread_attr_setstacksize or `ulimit -s`, or run the code with "
                       "thread_create");
    return (size_t)(end - out);
}

/* A full pipe must not keep the process from dying, nor a broken one kill it by SIGPIPE. */
static bool emit(const char *text, const char *end, int64_t deadline) {
    struct pollfd output = {STDERR_FILENO, POLLOUT, 0};
    while (text < end) {
        int64_t left_ms = (deadline - ts_now()) / 1000000;
        if (poll(&output, 1, left_ms > 0 ? (int)left_ms : 0) != 1 || output.revents != POLLOUT)
            return false;
        ssize_t written = write(STDERR_FILENO, text, (size_t)(end - text));
        if (written <= 0)
            return false;
        text += written;
    }
    return true;
}

static bool emit_heading(const ts_thread *self, int64_t deadline) {
    char text[4 * sizeof self->name + 2 * TS_ADVICE_SIZE], advice[TS_ADVICE_SIZE];
    char *end = put_number(put(text, "threadshim: stack overflow in thread "), self->handle, 10);
    if (self->name[0])
        end = put(put_escaped(put(end, " \""), self->name, sizeof self->name), "\"");
    advice[ts_advise(self, advice)] = '\0';
    char *second = strchr(advice, '\n');
    *second++ = '\0';
    end = put(put(put(put(put(end, ": "), advice), "\n  "), second), "\n");
    return emit(text, end, deadline);
}

/* The list that debuggers read, which takes no lock. */
#pragma weak _r_debug

static const struct link_map *module_of(uintptr_t pc) {
    const struct link_map *best = NULL, *module = &_r_debug ? _r_debug.r_map : NULL;
    for (; module; module = module->l_next)
        if (module->l_addr <= pc && (!best || module->l_addr > best->l_addr))
            best = module;
    return best;
}

static void emit_bare_frames(const ts_trace *trace, int64_t deadline) {
    for (uint32_t i = 0; i < trace->length && i < BARE_FRAMES; i++) {
        struct ts_place place = trace->places[i];
        const struct link_map *module = module_of(place.pc);
        char text[1024], *end = put(text, "    ");
        if (module) {
            const char *path = module->l_name[0] ? module->l_name : program_invocation_name;
            end = put(put_escaped(end, basename(path), 200), "+");
        }
        end = put_number(put(end, "0x"), place.pc - (module ? module->l_addr : 0), 16);
        if (place.frames > 1)
            end = put(put_number(put(end, " ("), place.frames, 10), " frames)");
        emit(text, put(end, "\n"), deadline);
    }
}

static bool advance(uint32_t from, uint32_t to) {
    return __atomic_compare_exchange_n(&ts_overflow_report.stage, &from, to, false,
                                       __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

/* Waits for the report to be done, or to reach that stage. */
static void await_stage(uint32_t wanted, int64_t deadline) {
    uint32_t *stage = &ts_overflow_report.stage, seen;
    while ((seen = __atomic_load_n(stage, __ATOMIC_ACQUIRE)) != TS_REPORT_DONE && seen != wanted &&
           ts_wait_while(stage, seen, deadline)) {
    }
}

void ts_report_taken_up(void) {
    clockid_t clock;
    if (pthread_getcpuclockid(pthread_self(), &clock) == 0)
        __atomic_store_n(&reaper_clock, clock, __ATOMIC_RELEASE);
}

static int64_t work_done(void) {
    struct timespec used = {0};
    clockid_t clock = __atomic_load_n(&reaper_clock, __ATOMIC_ACQUIRE);
    if (clock)
        clock_gettime(clock, &used);
    return used.tv_sec * SECOND + used.tv_nsec;
}

/* A large program on a busy machine takes a while, so only a reaper that stands still is stalled.
 */
static void await_reaper(void) {
    ts_reaper_ring();
    int64_t before = 0, after;
    for (int round = 0; round < ROUNDS; round++, before = after) {
        await_stage(TS_REPORT_BEGUN, ts_now() + PATIENCE);
        if ((after = work_done()) == before)
            return;
    }
}

void ts_report_overflow(const ts_thread *self, const ts_trace *trace) {
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    if (advance(TS_REPORT_NONE, TS_REPORT_BEGUN)) {
        int64_t deadline = ts_now() + PATIENCE;
        bool heard = emit_heading(self, deadline);
        ts_overflow_report.trace = *trace;
        if (heard && !ts_forked && __atomic_load_n(&ts_reaper.bell, __ATOMIC_ACQUIRE)) {
            advance(TS_REPORT_BEGUN, TS_REPORT_ASKED);
            await_reaper();
        }
        if (advance(TS_REPORT_ASKED, TS_REPORT_TAKEN) || advance(TS_REPORT_BEGUN, TS_REPORT_TAKEN))
            emit_bare_frames(trace, deadline);
        advance(TS_REPORT_TAKEN, TS_REPORT_DONE);
        ts_wake(&ts_overflow_report.stage);
    } else if (!ts_forked) { /* do not end the process under the thread that is reporting */
        await_stage(TS_REPORT_DONE, ts_now() + (ROUNDS + 2) * PATIENCE);
    }
    pthread_setcancelstate(cancel_state, NULL);
}
