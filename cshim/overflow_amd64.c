/* The registers and frames of amd64. */
#include "overflow.h"

uintptr_t *ts_context_pc(ucontext_t *context) {
    return (uintptr_t *)&context->uc_mcontext.gregs[REG_RIP];
}

uintptr_t *ts_context_sp(ucontext_t *context) {
    return (uintptr_t *)&context->uc_mcontext.gregs[REG_RSP];
}

uintptr_t ts_context_callee(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_RAX];
}

/* An unwinder looks a return address up by the byte before it, hence the nop. It ends here. */
__asm__(".pushsection .text\n"
        ".cfi_startproc\n"
        ".cfi_undefined rip\n"
        "    nop\n"
        ".globl ts_overflow_stub, ts_call_at\n"
        ".hidden ts_overflow_stub, ts_call_at\n"
        "ts_overflow_stub:\n"
        "    mov %rsp, %rdi\n"
        "    lea ts_leave_frames(%rip), %rsi\n"
        "ts_call_at:\n"
        "    and $-16, %rdi\n"
        "    mov %rdi, %rsp\n"
        "    call *%rsi\n"
        "    ud2\n"
        ".cfi_endproc\n"
        ".popsection");

bool ts_divert(ucontext_t *context, ts_return frame) {
    (void)context;
    uintptr_t *slot = (uintptr_t *)frame.span.high - 1;
    if (*slot != frame.address)
        return false;
    *slot = (uintptr_t)ts_overflow_stub;
    return true;
}
