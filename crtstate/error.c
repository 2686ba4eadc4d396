/* The last-error text. It is not part of the block, because it has to outlive a detach. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "ts_state.h"

static TS_THREAD_LOCAL const char *last_error;
static TS_THREAD_LOCAL char *allocated;

void ts_error_free(void) {
    free(allocated);
    last_error = allocated = NULL;
}

int ts_error(int code, const char *format, ...) {
    int saved_errno = errno;
    char *text;
    va_list args;
    va_start(args, format);
    if (!ts_free_at_thread_end() || vasprintf(&text, format, args) < 0)
        text = NULL;
    va_end(args);
    free(allocated); /* only now: an argument may be the earlier text */
    allocated = text;
    errno = saved_errno;
    return ts_error_static(code, text ? text : "out of memory, also for the text of this error");
}

int ts_error_static(int code, const char *text) {
    last_error = text;
    return code;
}

int ts_error_text(int code, const char *text, int length) {
    return ts_error(code, "%.*s", length, length ? text : "");
}

const char *ts_error_get(void) {
    return last_error ? last_error : "";
}
