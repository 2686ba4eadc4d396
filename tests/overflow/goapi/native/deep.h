/* Ways to run off a stack. `pad` shifts the frames, so that the fault lands somewhere else. */
#ifndef DEEP_H
#define DEEP_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FRAME static __attribute__((noinline, noclone, unused))

static volatile bool forever = true;

/* Calls `work`, unless it is NULL, in every frame. */
FRAME int descend(void (*work)(void)) {
    volatile char frame[200];
    frame[0] = 1;
    if (work)
        work();
    return forever ? descend(work) + frame[0] : 0; /* the recursive call */
}

FRAME int descend_padded(size_t pad, void (*work)(void)) {
    volatile char padding[pad + 1];
    padding[0] = 1;
    return descend(work) + padding[0]; /* the way in */
}

/* The next call frees it. Only the result of a malloc that is let finish leaks. */
static __thread void *volatile block;

FRAME void use_malloc(void) {
    void *old = block;
    block = NULL;
    free(old);
    block = malloc(3000); /* too large for the per-thread cache, so it takes the arena's lock */
}

static FILE *shared_stream;

FRAME void use_stdio(void) {
    fprintf(shared_stream, "%s %d\n", "text", 42);
}

static int compare(const void *a, const void *b) {
    char text[2][16];
    snprintf(text[0], sizeof text[0], "%d", *(const int *)a);
    snprintf(text[1], sizeof text[1], "%d", *(const int *)b);
    return strcmp(text[0], text[1]);
}

/* System code beneath the user's, and more of it on top. */
FRAME void use_qsort(void) {
    int numbers[] = {2, 1};
    qsort(numbers, 2, sizeof *numbers, compare);
}

enum { WORKLOADS = 4 };

/* The nth of an endless series of different overflows. */
static inline int overflow_number(size_t n) {
    void (*const workloads[WORKLOADS])(void) = {NULL, use_malloc, use_stdio, use_qsort};
    return descend_padded(n / WORKLOADS * 16 % 4096, workloads[n % WORKLOADS]);
}

#endif
