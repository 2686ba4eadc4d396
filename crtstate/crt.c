/* errno, strtok and rand. */
#include <errno.h>
#include <string.h>

#include "threadshim.h"
#include "ts_state.h"

int *crt_errno(void) {
    return ts_state_get()->errno_location;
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
