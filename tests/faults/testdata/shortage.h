/* Real shortages, each under this process's own limits. */
#ifndef SHORTAGE_H
#define SHORTAGE_H

#include "check.h"

typedef struct shortage {
    const char *name;
    /* Leaves room for about that many small threads, and for nothing at all with 0. */
    void (*begin)(size_t room);
    void (*end)(void);
    int code;          /* of a start that it prevents, or 0 */
    const char *words; /* in that error's text */
} shortage;

const shortage *shortage_named(const char *name);

#endif
