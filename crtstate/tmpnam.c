/* Names for temporary files. libc's tmpnam_r would make every link of this package warn. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "threadshim.h"
#include "ts_state.h"

char *crt_tmpnam(char *out) {
    if (!out && !(out = ts_state_part(TS_PART_FILE_NAME, L_tmpnam)))
        return NULL;
    int saved_errno = errno;
    struct stat existing;
    do {
        uint64_t bits;
        if (getentropy(&bits, sizeof bits) != 0)
            return NULL;
        snprintf(out, L_tmpnam, P_tmpdir "/%014" PRIx64, bits >> 8);
    } while (lstat(out, &existing) == 0);
    if (errno != ENOENT)
        return NULL;
    errno = saved_errno;
    return out;
}
