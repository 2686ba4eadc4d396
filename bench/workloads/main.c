/* The command line and the clock. A program prints its figures as lines of "name value". */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "bench.h"

static double duration_ns = 1e9;

void check_failed(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    _exit(1);
}

uintptr_t start_pthread(void *(*fn)(void *), void *arg) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, fn, arg) == 0);
    return thread;
}

void join_pthread(uintptr_t thread) {
    CHECK(pthread_join(thread, NULL) == 0);
}

double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

void print_figure(const char *name, double value) {
    printf("%s %.10g\n", name, value);
}

static double repeat(batch_fn *batch, double for_ns, long *operations) {
    double start = now_ns(), elapsed;
    do {
        *operations += batch();
        elapsed = now_ns() - start;
    } while (elapsed < for_ns);
    return elapsed;
}

void measure(batch_fn *batch) {
    long warm_up = 0, timed = 0;
    repeat(batch, duration_ns / 4, &warm_up);
    double elapsed = repeat(batch, duration_ns, &timed);
    print_figure("ns", elapsed / timed);
    print_figure("operations", warm_up + timed); /* the divisor for strace -c and perf stat */
}

static int usage(const char *program) {
    fprintf(stderr, "usage: %s WORK [MILLISECONDS]\n       %s --about\n\n", program, program);
    for (const struct work *work = list_works(); work->name; work++)
        if (work->available)
            fprintf(stderr, "  %-12s %s\n", work->name, work->about);
    return 2;
}

/* Prints the version, then a work a line. */
static int about(void) {
    puts(peer.version());
    for (const struct work *work = list_works(); work->name; work++)
        if (work->available)
            puts(work->name);
    return 0;
}

int main(int argc, char **argv) {
    if (argc < 2 || argc > 3)
        return usage(argv[0]);
    if (argc == 3) {
        char *end;
        duration_ns = strtod(argv[2], &end) * 1e6;
        if (*end || !(duration_ns > 0))
            return usage(argv[0]);
    }
    if (peer.setup)
        peer.setup();
    if (strcmp(argv[1], "--about") == 0)
        return about();
    for (const struct work *work = list_works(); work->name; work++) {
        if (work->available && strcmp(argv[1], work->name) == 0) {
            work->run();
            return 0;
        }
    }
    return usage(argv[0]);
}
