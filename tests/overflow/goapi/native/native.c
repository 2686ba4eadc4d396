#include "native.h"
#include "_cgo_export.h"
#include "deep.h"

void open_stream(void) {
    shared_stream = fopen("/dev/null", "w");
}

void close_stream(void) {
    fclose(shared_stream);
}

/* The one function that name_frame knows. */
extern const char __start_known[], __stop_known[];
__attribute__((section("known"))) void overflow(size_t n) {
    forever = overflow_number(n); /* no tail call */
}

void overflow_without_callbacks(void) {
    descend(NULL);
}

void overflow_calling_go(size_t pad) {
    descend_padded(pad, nativeCallback);
}

void call_go(size_t pad) {
    volatile char padding[pad + 1];
    padding[0] = 1;
    nativeCallback();
    padding[pad] = padding[0];
}

void write_to_null(void) {
    static char *volatile null;
    *null = 1;
}

/* The argument of a cgo symbolizer; see runtime.SetCgoTraceback. */
struct request {
    uintptr_t pc;
    const char *file;
    uintptr_t line;
    const char *function;
    uintptr_t entry, more, data;
};

void name_frame(void *arg) {
    struct request *request = arg;
    bool known = request->pc >= (uintptr_t)__start_known && request->pc < (uintptr_t)__stop_known;
    request->file = known ? "own.c" : NULL;
    request->function = known ? "named_by_the_program" : NULL;
    request->line = 7;
    request->more = 0;
}
