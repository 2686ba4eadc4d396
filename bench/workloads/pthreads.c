/* glibc alone, with default attributes. */
#include <gnu/libc-version.h>
#include <pthread.h>
#include <stdlib.h>

#include "bench.h"

static uintptr_t start(struct task *task) {
    return start_pthread(run_task, task);
}

static void call_all(struct task *tasks, int count) {
    uintptr_t threads[count];
    for (int i = 0; i < count; i++)
        threads[i] = start(&tasks[i]);
    for (int i = 0; i < count; i++)
        join_pthread(threads[i]);
}

static int next_number(void) {
    static unsigned seed = 1;
    return rand_r(&seed);
}

static long numbers(void) {
    return draw_numbers(next_number);
}

static char *next_token(char *text, const char *delimiters) {
    static char *position;
    return strtok_r(text, delimiters, &position);
}

static long tokens(void) {
    return split_lines(next_token);
}

static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static void lock(void) {
    pthread_mutex_lock(&mutex);
}

static void unlock(void) {
    pthread_mutex_unlock(&mutex);
}

static long locks(void) {
    return count_under_lock(lock, unlock);
}

const struct peer peer = {
    .version = gnu_get_libc_version,
    .start = start,
    .join = join_pthread,
    .call_all = call_all,
    .rand = numbers,
    .strtok = tokens,
    .lock = locks,
};
