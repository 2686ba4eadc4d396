/* Calendar times and their text. */
#include <errno.h>

#include "threadshim.h"
#include "ts_state.h"

static void *buffer_for(const void *when, enum ts_part_kind kind, size_t size) {
    if (when)
        return ts_state_part(kind, size);
    errno = EINVAL;
    return NULL;
}

struct tm *crt_gmtime(const time_t *when) {
    struct tm *buffer = buffer_for(when, TS_PART_TIME, sizeof *buffer);
    return buffer ? gmtime_r(when, buffer) : NULL;
}

struct tm *crt_localtime(const time_t *when) {
    struct tm *buffer = buffer_for(when, TS_PART_TIME, sizeof *buffer);
    tzset(); /* localtime follows a change of TZ, and localtime_r does not */
    return buffer ? localtime_r(when, buffer) : NULL;
}

enum { TEXT_SIZE = sizeof "Thu Jan  1 00:00:00 1970\n" };

char *crt_asctime(const struct tm *when) {
    char *buffer = buffer_for(when, TS_PART_TIME_TEXT, TEXT_SIZE);
    return buffer ? asctime_r(when, buffer) : NULL;
}

char *crt_ctime(const time_t *when) {
    char *buffer = buffer_for(when, TS_PART_TIME_TEXT, TEXT_SIZE);
    struct tm local;
    tzset();
    return buffer && localtime_r(when, &local) ? asctime_r(&local, buffer) : NULL;
}
