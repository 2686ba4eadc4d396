/* Wide and multibyte text: tokens and conversion states. */
#include <errno.h>
#include <limits.h>
#include <string.h>

#include "threadshim.h"
#include "ts_state.h"

wchar_t *crt_wcstok(wchar_t *text, const wchar_t *delimiters, wchar_t **position) {
    if (!position)
        position = ts_state_part(TS_PART_WIDE_TOKEN, sizeof *position);
    if (!position || !delimiters || (!text && !*position))
        return NULL;
    return wcstok(text, delimiters, position);
}

/* The bytes in the first character of a text that is not empty. */
static size_t width(const char *text) {
    size_t length = mbrlen(text, strnlen(text, MB_LEN_MAX), &(mbstate_t){0});
    return length == 0 || length > MB_LEN_MAX ? 1 : length;
}

static bool starts_with_one_of(const char *text, const char *set) {
    size_t length = width(text);
    for (size_t step; *set; set += step)
        if ((step = width(set)) == length && memcmp(set, text, length) == 0)
            return true;
    return false;
}

static char *skip(char *text, const char *set, bool members) {
    while (*text && starts_with_one_of(text, set) == members)
        text += width(text);
    return text;
}

unsigned char *crt_mbstok(unsigned char *text, const unsigned char *delimiters) {
    char **position = ts_state_part(TS_PART_MULTIBYTE_TOKEN, sizeof *position);
    if (!position || !delimiters || (!text && !*position))
        return NULL;
    int saved_errno = errno;
    char *token = skip(text ? (char *)text : *position, (const char *)delimiters, true);
    char *end = skip(token, (const char *)delimiters, false);
    *position = *end ? end + width(end) : NULL;
    if (*end)
        *end = '\0';
    errno = saved_errno;
    return *token ? (unsigned char *)token : NULL;
}

/* The C standard gives each function a hidden state of its own. */
enum hidden_state { MBRTOWC, MBRLEN, WCRTOMB, WCTOMB, HIDDEN_STATES };

static mbstate_t *or_hidden(mbstate_t *state, enum hidden_state which) {
    if (state)
        return state;
    mbstate_t *states = ts_state_part(TS_PART_CONVERSION, HIDDEN_STATES * sizeof *states);
    return states ? &states[which] : NULL;
}

size_t crt_mbrtowc(wchar_t *out, const char *text, size_t length, mbstate_t *state) {
    state = or_hidden(state, MBRTOWC);
    return state ? mbrtowc(out, text, length, state) : (size_t)-1;
}

size_t crt_mbrlen(const char *text, size_t length, mbstate_t *state) {
    state = or_hidden(state, MBRLEN);
    return state ? mbrlen(text, length, state) : (size_t)-1;
}

size_t crt_wcrtomb(char *out, wchar_t character, mbstate_t *state) {
    state = or_hidden(state, WCRTOMB);
    return state ? wcrtomb(out, character, state) : (size_t)-1;
}

/* No locale of glibc has shift states, so a NULL text gives 0 here and in crt_wctomb. */
int crt_mbtowc(wchar_t *out, const char *text, size_t length) {
    int taken = text ? (int)mbrtowc(out, text, length, &(mbstate_t){0}) : 0;
    if (taken >= 0)
        return taken;
    errno = EILSEQ;
    return -1;
}

int crt_mblen(const char *text, size_t length) {
    return crt_mbtowc(NULL, text, length);
}

int crt_wctomb(char *out, wchar_t character) {
    mbstate_t *state = or_hidden(NULL, WCTOMB);
    if (!state)
        return -1;
    if (out)
        return (int)wcrtomb(out, character, state);
    *state = (mbstate_t){0};
    return 0;
}
