/* ecvt and fcvt. libc's stop at 17 digits, and do not round them exactly. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "threadshim.h"
#include "ts_state.h"

enum {
    MOST = 348, /* Microsoft's _CVTBUFSIZE, less the NUL */
    EXACT = 767 /* no double has more significant digits */
};

/* Adds one in the last place. Returns whether that carried out of the first. */
static bool round_up(char *digits, int count) {
    while (count > 0 && digits[count - 1] == '9')
        digits[--count] = '0';
    if (count > 0)
        digits[count - 1]++;
    return count == 0;
}

static char *convert(double value, long count, bool after_point, int *point, int *negative) {
    if (!point || !negative) {
        errno = EINVAL;
        return NULL;
    }
    char *digits = ts_state_part(TS_PART_DIGITS, MOST + 1);
    if (!digits)
        return NULL;
    *negative = signbit(value) != 0;
    *point = 0;
    if (!isfinite(value))
        return strcpy(digits, isnan(value) ? "nan" : "inf");

    char text[EXACT + 32];
    if (snprintf(text, sizeof text, "%.*e", EXACT - 1, fabs(value)) < 0)
        return NULL;
    char *exponent = strrchr(text, 'e'), *exact = exponent - EXACT;
    *exact = text[0]; /* over the end of the locale's decimal point */
    if (value != 0)
        *point = atoi(exponent + 1) + 1;

    count += after_point ? *point : 0;
    int kept = count < 0 ? 0 : count > MOST ? MOST : (int)count;
    memcpy(digits, exact, kept);
    if (count >= 0 && exact[kept] >= '5' && round_up(digits, kept)) {
        ++*point;
        if (after_point && kept < MOST)
            digits[kept++] = '0';
        digits[0] = '1';
    }
    digits[kept] = '\0';
    return digits;
}

char *crt_ecvt(double value, int count, int *point, int *negative) {
    return convert(value, count, false, point, negative);
}

char *crt_fcvt(double value, int count, int *point, int *negative) {
    return convert(value, count, true, point, negative);
}
