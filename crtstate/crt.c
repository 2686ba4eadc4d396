/* Error values, strtok and rand. */
#include <errno.h>
#include <string.h>

#include "threadshim.h"
#include "ts_state.h"

int *crt_errno(void) {
    return ts_state_get()->errno_location;
}

uint32_t *crt_error_code(void) {
    return &ts_state_get()->error_code;
}

char *crt_strerror(int code) {
    enum { SIZE = 256 };
    int saved_errno = errno;
    char *buffer = ts_state_part(TS_PART_ERROR_TEXT, SIZE);
    char *text = buffer ? strerror_r(code, buffer, SIZE) : "no memory for the text of this error";
    if (buffer && text != buffer) /* libc's own text is read-only, and the result is not const */
        text = strncpy(buffer, text, SIZE - 1);
    errno = saved_errno;
    return text;
}

char *crt_strtok(char *text, const char *delimiters) {
    ts_state *state = ts_state_get();
    if (!delimiters || (!text && !state->token))
        return NULL;
    return strtok_r(text, delimiters, &state->token);
}

int crt_rand(void) {
    ts_state *state = ts_state_get();
    state->seed = state->seed * 214013u + 2531011u;
    return (int)(state->seed >> 16) & CRT_RAND_MAX;
}

void crt_srand(unsigned seed) {
    ts_state_get()->seed = seed;
}
