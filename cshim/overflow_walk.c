/* Walking the frames of a thread that has overflowed, from its signal handler. */
#include <link.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

#include "overflow.h"
#include "ts_step.h"

ts_go_code ts_go_text;

/* System code holds locks that the whole process needs, so it is never left half done. */
static ts_range system_code[32];
static size_t system_ranges;

static bool has_system_name(const char *path) {
    static const char *const prefixes[] = {"libc.so",  "libpthread.so", "libdl.so",
                                           "ld-linux", "linux-vdso",    "libgcc_s"};
    const char *name = basename(path);
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return strstr(name, "malloc") != NULL;
}

static int note_module(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)size, (void)unused;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t low = module->dlpi_addr + segment->p_vaddr;
        ts_range code = {low, low + segment->p_memsz};
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
            (has_system_name(module->dlpi_name) || ts_within(code, (uintptr_t)malloc)) &&
            system_ranges < sizeof system_code / sizeof *system_code)
            system_code[system_ranges++] = code;
    }
    return 0;
}

void ts_find_system_code(void) {
    dl_iterate_phdr(note_module, NULL);
}

bool ts_is_own_code(uintptr_t pc) {
    extern __attribute__((visibility("hidden"))) const ts_own_code __start_ts_own_code[],
        __stop_ts_own_code[];
    for (const ts_own_code *file = __start_ts_own_code; file < __stop_ts_own_code; file++) {
        ts_range code = {(uintptr_t)&file->low + file->low, (uintptr_t)&file->high + file->high};
        if (ts_within(code, pc))
            return true;
    }
    return false;
}

/* An operation that is under way counts too, even if it is all that the thread does. */
static bool is_system(uintptr_t pc, uintptr_t function) {
    for (size_t i = 0; i < system_ranges; i++)
        if (ts_within(system_code[i], pc))
            return true;
    return function == (uintptr_t)ts_finish;
}

static void add_frame(ts_trace *trace, uintptr_t pc) {
    uint32_t i = trace->length;
    while (i > 0 && trace->places[i - 1].pc != pc)
        i--;
    if (i > 0)
        trace->places[i - 1].frames++;
    else if (trace->length < TS_TRACE_PLACES)
        trace->places[trace->length++] = (struct ts_place){pc, 1};
    else
        trace->omitted++;
}

struct walker {
    ts_walk *walk;
    uintptr_t fault_pc, sp; /* sp is that of the latest frame */
    bool begun, in_system, in_own_code, in_handler;
};

static _Unwind_Reason_Code visit(struct _Unwind_Context *frame, void *arg) {
    struct walker *walker = arg;
    ts_walk *walk = walker->walk;
    int interrupted;
    uintptr_t pc = _Unwind_GetIPInfo(frame, &interrupted), sp = walker->sp;
    if (!walker->begun && !(interrupted && pc == walker->fault_pc))
        return _URC_NO_REASON; /* still the handler's own frames */
    uintptr_t function = _Unwind_GetRegionStart(frame), place = pc - !interrupted;
    bool own = ts_is_own_code(place);
    if (walker->begun) {
        walker->in_handler |= interrupted != 0;
        sp = _Unwind_GetCFA(frame);
        if (pc == 0 || (sp < walker->sp && !walker->in_handler))
            return _URC_END_OF_STACK;
        /* Our frames count once they return to other code: the outermost only start the user's. */
        if (walker->in_system || (walker->in_own_code && !own))
            walk->system = (ts_return){pc, {walker->sp, sp}};
    }
    walker->begun = true;
    walker->sp = sp;

    bool in_go = ts_within(ts_go_text.all, pc);
    if (in_go || function == (uintptr_t)ts_invoke) {
        /* No return address leads out of a signal handler that the overflow happened in. */
        walk->end = walker->in_handler ? TS_LOST : in_go ? TS_AT_GO : TS_AT_GUARDED_CALL;
        walk->end_pc = pc;
        walk->end_sp = sp;
        return _URC_END_OF_STACK;
    }
    walk->outermost = function;
    walker->in_system = is_system(place, function);
    walker->in_own_code = own;
    add_frame(&walk->trace, place);
    return _URC_NO_REASON;
}

void ts_walk_from(ts_thread *self, ucontext_t *context, ts_walk *walk) {
    *walk = (ts_walk){.end = TS_LOST};
    struct walker walker = {
        .walk = walk, .fault_pc = *ts_context_pc(context), .sp = *ts_context_sp(context)};
    jmp_buf escape;
    self->overflow.escape = &escape;
    if (!_setjmp(escape))
        _Unwind_Backtrace(visit, &walker);
    self->overflow.escape = NULL;
    if (walk->trace.length == 0)
        add_frame(&walk->trace, *ts_context_pc(context));
}

static _Unwind_Reason_Code note_pc(struct _Unwind_Context *frame, void *last) {
    *(uintptr_t *)last = _Unwind_GetIP(frame);
    return _URC_NO_REASON;
}

/* Go's frames have no tables, so unwinding ends at the first. This also has the unwinder bind its
 * symbols and set itself up before a handler needs it. */
uintptr_t ts_go_caller(void) {
    uintptr_t last = 0;
    _Unwind_Backtrace(note_pc, &last);
    return last;
}

uintptr_t ts_go_entry(void) {
    extern void crosscall2(void);
    return (uintptr_t)crosscall2;
}
