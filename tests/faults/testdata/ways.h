/* Every way in which a thread can be set up and can end, with a tally of what is owed. */
#ifndef WAYS_H
#define WAYS_H

#include "check.h"

enum ending {
    RETURNS,
    THREAD_EXITS,
    PTHREAD_EXITS,
    EXITS_ATTACHED, /* with a nested attach still open */
    IS_CANCELLED,
    FAILS,
    SETS_FAILURE,
    AWAITS_STOP, /* returns once it is asked to stop */
    ENDINGS
};

/* A thread's function, or a call's, whose argument is an enum ending. */
void *end_as_told(void *ending);
/* The same, without first taking memory and a locale. */
void *end_at_once(void *ending);
/* Checks what a join of such a function gave. */
void check_ending(enum ending ending, int code, void *result);

/* A function that requires a guard below its own stack, and returns its argument. */
void *check_guard(void *arg);

enum { OWN_STACK = 3, SETUPS = 8 };
/* Options that differ in the stack, the locale and the name. */
thread_options setup(unsigned which);

/* Callbacks that are still to run, and blocks that the allocator has lent. */
extern long owed;
void owe(void);
void repay(void *unused);
void await_repayment(void);

#endif
