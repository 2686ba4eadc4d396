/* A workload program is main.c and works.c, which are the same for all, plus one peer's file. */
#ifndef BENCH_H
#define BENCH_H

#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What a thread or a call does. Its output proves that it ran. */
struct task {
    void (*body)(void); /* or NULL */
    uint64_t input, output;
};
void *run_task(void *task);

/* A batch does some operations, checks their results and returns how many they were. */
typedef long batch_fn(void);

/* One library's way to do each thing. Only version, start and join are required. */
struct peer {
    const char *(*version)(void);
    void (*setup)(void);
    uintptr_t (*start)(struct task *);
    void (*join)(uintptr_t thread);
    void (*call_all)(struct task *, int count); /* begins every call, then waits for them all */
    int calls_to_compile; /* further warm-up, for a compiler that waits until code is hot */
    void (*attach_and_detach)(void);
    batch_fn *rand, *strtok, *lock;
    long (*stacks_cached)(void);
};
extern const struct peer peer;

struct work {
    const char *name, *about;
    void (*run)(void);
    int available;
};
/* The works, ending in one without a name. */
const struct work *list_works(void);

/* Warms up, repeats the batch for the time that was asked for, and prints the cost of an operation.
 */
void measure(batch_fn *);
void print_figure(const char *name, double value);
double now_ns(void);

__attribute__((noreturn)) void check_failed(const char *file, int line, const char *condition);
#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))

/* A plain pthread, for the peers that adopt threads. */
uintptr_t start_pthread(void *(*fn)(void *), void *arg);
void join_pthread(uintptr_t thread);

/* These operations take nanoseconds, so their loops are inlined and call the library directly. */
#define INLINE static inline __attribute__((always_inline))
enum { SHORT_OPERATIONS = 10000 };

INLINE long draw_numbers(int (*next)(void)) {
    long odd = 0;
    for (int i = 0; i < SHORT_OPERATIONS; i++)
        odd += next() & 1;
    CHECK(odd > SHORT_OPERATIONS * 4 / 10 && odd < SHORT_OPERATIONS * 6 / 10);
    return SHORT_OPERATIONS;
}

INLINE long split_lines(char *(*next)(char *, const char *)) {
    static const char line[] = "each thread has a stack, a guard, and state of its own";
    enum { WORDS = 12, LINES = SHORT_OPERATIONS / WORDS };
    long words = 0;
    for (int i = 0; i < LINES; i++) {
        char text[sizeof line];
        memcpy(text, line, sizeof line);
        for (char *word = next(text, " ,"); word; word = next(NULL, " ,"))
            words++;
    }
    CHECK(words == WORDS * LINES);
    return words;
}

INLINE long count_under_lock(void (*lock)(void), void (*unlock)(void)) {
    volatile long count = 0;
    for (int i = 0; i < SHORT_OPERATIONS; i++) {
        lock();
        count = count + 1;
        unlock();
    }
    CHECK(count == SHORT_OPERATIONS);
    return count;
}

#ifdef __cplusplus
}
#endif

#endif
