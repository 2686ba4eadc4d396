/* The registers and frames of arm64. */
#include "overflow.h"

uintptr_t *ts_context_pc(ucontext_t *context) {
    return (uintptr_t *)&context->uc_mcontext.pc;
}

uintptr_t *ts_context_sp(ucontext_t *context) {
    return (uintptr_t *)&context->uc_mcontext.sp;
}

uintptr_t ts_context_callee(const ucontext_t *context) {
    return context->uc_mcontext.regs[1];
}

/* An unwinder looks a return address up by the byte before it, hence the nop. It ends here. */
__asm__(".pushsection .text\n"
        ".balign 4\n"
        ".cfi_startproc\n"
        ".cfi_undefined x30\n"
        "    nop\n"
        ".globl ts_overflow_stub, ts_call_at\n"
        ".hidden ts_overflow_stub, ts_call_at\n"
        "ts_overflow_stub:\n"
        "    mov x0, sp\n"
        "    adrp x1, ts_leave_frames\n"
        "    add x1, x1, :lo12:ts_leave_frames\n"
        "ts_call_at:\n"
        "    and sp, x0, -16\n"
        "    blr x1\n"
        "    brk 0\n"
        ".cfi_endproc\n"
        ".popsection");

/* A return address as a function with pointer authentication keeps it. The instruction is
 * pacia1716, which does nothing on a processor that lacks the feature. */
static uintptr_t sign(uintptr_t address, uintptr_t sp) {
    register uintptr_t pointer __asm__("x17") = address, modifier __asm__("x16") = sp;
    __asm__("hint 8" : "+r"(pointer) : "r"(modifier));
    return pointer;
}

__attribute__((no_sanitize_address)) static bool replace(uintptr_t *word, const uintptr_t *end,
                                                         ts_return frame) {
    uintptr_t stub = (uintptr_t)ts_overflow_stub, with_code = sign(frame.address, frame.span.high);
    bool found = false;
    for (; word < end; word++) {
        if (*word == frame.address || *word == with_code) {
            *word = *word == frame.address ? stub : sign(stub, frame.span.high);
            found = true;
        }
    }
    return found;
}

/* The return address has no fixed place, and a stale copy looks like the real one: change all. */
bool ts_divert(ucontext_t *context, ts_return frame) {
    uintptr_t *registers = (uintptr_t *)context->uc_mcontext.regs;
    bool in_register = replace(registers, registers + 31, frame);
    return replace((uintptr_t *)frame.span.low, (uintptr_t *)frame.span.high, frame) || in_register;
}
