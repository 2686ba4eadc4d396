/* What the sanitizers must be told about a thread's end. Implemented in cshim. */
#ifndef TS_CHECKERS_H
#define TS_CHECKERS_H

#include <pthread.h>
#include <stdbool.h>

/* Only Go's heap, which LeakSanitizer does not search, may point to this block. */
void ts_checkers_keep(const void *block);

/* The calling thread is ending, and frames of it have been unwound. */
void ts_checkers_unwound(void);

/* ThreadSanitizer dies if a thread is cancelled in pthread_join, or tries to join a detached one.
 */
bool ts_checkers_allow_join(void);
bool ts_checkers_allow_try_join(pthread_t id);

#endif
