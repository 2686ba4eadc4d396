/* The works. Every peer runs this same code. */
#include <alloca.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

enum { KIB = 1024, PAGE = 4 * KIB, SERIES = 50, BURST = 1000, CREATORS = 4, IDLE = 20000 };

void *run_task(void *arg) {
    struct task *task = arg;
    if (task->body)
        task->body();
    task->output = ~task->input;
    return NULL;
}

static struct task new_task(void (*body)(void), uint64_t input) {
    return (struct task){.body = body, .input = input};
}

static void check_task(const struct task *task) {
    CHECK(task->output == ~task->input);
}

__attribute__((noinline)) static void touch_stack(size_t size) {
    volatile char *frame = alloca(size);
    for (size_t left = size; left > 0; left -= PAGE)
        frame[left - 1] = 1;
}

/* ---- One at a time ---- */

static long in_turn(void (*body)(void), int count) {
    for (int i = 0; i < count; i++) {
        struct task task = new_task(body, i);
        peer.join(peer.start(&task));
        check_task(&task);
    }
    return count;
}

static long empty_threads(void) {
    return in_turn(NULL, SERIES);
}

static void serial(void) {
    measure(empty_threads);
}

static void touch_256_kib(void) {
    touch_stack(256 * KIB);
}

static long deep_threads(void) {
    return in_turn(touch_256_kib, SERIES);
}

static void stack(void) {
    measure(deep_threads);
}

/* ---- Many at once ---- */

struct team {
    int count;
    struct member {
        struct task task;
        uintptr_t thread;
    } * members;
};

static struct team start_team(void (*body)(void), int count) {
    struct team team = {count, calloc(count, sizeof(struct member))};
    CHECK(team.members);
    for (int i = 0; i < count; i++) {
        team.members[i].task = new_task(body, i);
        team.members[i].thread = peer.start(&team.members[i].task);
    }
    return team;
}

static void join_team(struct team team) {
    for (int i = 0; i < team.count; i++) {
        peer.join(team.members[i].thread);
        check_task(&team.members[i].task);
    }
    free(team.members);
}

static pthread_barrier_t everyone;

static void meet(void) {
    pthread_barrier_wait(&everyone);
}

/* The body must meet the others, so that all are alive together. */
static long at_once(void (*body)(void), int count) {
    CHECK(pthread_barrier_init(&everyone, NULL, count) == 0);
    join_team(start_team(body, count));
    pthread_barrier_destroy(&everyone);
    return count;
}

static long one_burst(void) {
    return at_once(meet, BURST);
}

static void burst(void) {
    measure(one_burst);
}

static void cold(void) {
    double start = now_ns();
    long threads = one_burst();
    print_figure("ns", (now_ns() - start) / threads);
    print_figure("operations", threads);
}

static void create_series(void) {
    in_turn(NULL, 2 * SERIES);
}

static long creators(void) {
    join_team(start_team(create_series, CREATORS));
    return CREATORS * (1 + 2 * SERIES);
}

static void parallel(void) {
    measure(creators);
}

static long calls_in_flight(void) {
    static struct task tasks[BURST];
    for (int i = 0; i < BURST; i++)
        tasks[i] = new_task(NULL, i);
    peer.call_all(tasks, BURST);
    for (int i = 0; i < BURST; i++)
        check_task(&tasks[i]);
    return BURST;
}

static void calls(void) {
    for (long done = 0; done < peer.calls_to_compile;)
        done += calls_in_flight();
    measure(calls_in_flight);
}

/* ---- On one thread ---- */

static long attaches(void) {
    for (int i = 0; i < SERIES; i++)
        peer.attach_and_detach();
    return SERIES;
}

static void *measure_attaches(void *unused) {
    measure(attaches);
    return unused;
}

static void attach(void) {
    join_pthread(start_pthread(measure_attaches, NULL));
}

static batch_fn *short_batch;

static void measure_short_batch(void) {
    measure(short_batch);
}

/* glibc leaves the atomic instructions out of a mutex until the process has a second thread. */
static void on_a_thread(batch_fn *batch) {
    short_batch = batch;
    in_turn(measure_short_batch, 1);
}

static void numbers(void) {
    on_a_thread(peer.rand);
}

static void tokens(void) {
    on_a_thread(peer.strtok);
}

static void lock(void) {
    on_a_thread(peer.lock);
}

/* ---- Beside idle threads ---- */

static int arrivals, never_written[2];

/* They wait on a pipe. Thousands of waiters on a futex would slow every futex in its hash bucket.
 */
static void arrive_and_idle(void) {
    char byte;
    __atomic_add_fetch(&arrivals, 1, __ATOMIC_RELAXED);
    CHECK(read(never_written[0], &byte, 1) == 0);
}

static struct team start_idlers(int count) {
    CHECK(pipe(never_written) == 0);
    struct team team = start_team(arrive_and_idle, count);
    while (__atomic_load_n(&arrivals, __ATOMIC_RELAXED) < count)
        usleep(1000);
    return team;
}

static void end_idlers(struct team team) {
    close(never_written[1]);
    join_team(team);
}

static void serial_beside(int count) {
    struct team idlers = start_idlers(count);
    serial();
    end_idlers(idlers);
}

static void crowd_1000(void) {
    serial_beside(1000);
}

static void crowd_10000(void) {
    serial_beside(10000);
}

/* ---- Memory and loading ---- */

/* Reads the figure that a format such as "Rss: %lf" picks from a file that counts in KiB. */
static double read_bytes(const char *path, const char *format) {
    FILE *file = fopen(path, "r");
    CHECK(file);
    char line[256];
    double kib;
    do
        CHECK(fgets(line, sizeof line, file));
    while (sscanf(line, format, &kib) != 1);
    fclose(file);
    return kib * KIB;
}

static double resident(void) {
    return read_bytes("/proc/self/smaps_rollup", "Rss: %lf");
}

static double page_tables(void) {
    return read_bytes("/proc/self/status", "VmPTE: %lf");
}

static long mappings(void) {
    FILE *file = fopen("/proc/self/maps", "r");
    CHECK(file);
    long lines = 0;
    for (int c; (c = getc_unlocked(file)) != EOF;)
        lines += c == '\n';
    fclose(file);
    return lines;
}

static void idle(void) {
    double resident_before = resident(), tables_before = page_tables();
    long mappings_before = mappings();
    struct team idlers = start_idlers(IDLE);
    print_figure("resident", (resident() - resident_before) / IDLE);
    print_figure("page-tables", (page_tables() - tables_before) / IDLE);
    print_figure("mappings", mappings() - mappings_before);
    end_idlers(idlers);
}

static void touch_1_mib_and_meet(void) {
    touch_stack(KIB * KIB);
    meet();
}

static void cache(void) {
    double before = resident();
    at_once(touch_1_mib_and_meet, 256);
    CHECK(sleep(2) == 0);
    print_figure("resident", resident() - before);
    if (peer.stacks_cached) {
        CHECK(sleep(8) == 0);
        print_figure("stacks", peer.stacks_cached());
    }
}

static void nothing(void) {}

static long one_process(void) {
    char *argv[] = {"/proc/self/exe", "nothing", NULL};
    pid_t child;
    int status;
    CHECK(posix_spawn(&child, argv[0], NULL, NULL, argv, environ) == 0);
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    return 1;
}

static void load(void) {
    print_figure("resident", resident());
    measure(one_process);
}

const struct work *list_works(void) {
    const struct work works[] = {
        {"serial", "create and join, one at a time", serial, 1},
        {"stack", "the same, and each touches 256 KiB of stack", stack, 1},
        {"parallel", "the same, from 4 threads at once", parallel, 1},
        {"crowd-1000", "the same, beside 1,000 idle threads", crowd_1000, 1},
        {"crowd-10000", "the same, beside 10,000 idle threads", crowd_10000, 1},
        {"burst", "1,000 threads alive at once", burst, 1},
        {"cold", "the first such burst of a process", cold, 1},
        {"calls", "1,000 asynchronous calls in flight", calls, !!peer.call_all},
        {"attach", "attach and detach a plain pthread", attach, !!peer.attach_and_detach},
        {"rand", "draw a number", numbers, !!peer.rand},
        {"strtok", "split off a word", tokens, !!peer.strtok},
        {"lock", "take and release a free recursive lock", lock, !!peer.lock},
        {"idle", "bytes for each of 20,000 idle threads, and their mappings", idle, 1},
        {"cache", "bytes kept 2 s after 256 threads touched 1 MiB, stacks after 10 s", cache, 1},
        {"load", "bytes after loading, and the time of a process that does nothing", load, 1},
        {"nothing", "load and exit", nothing, 1},
        {0},
    };
    static struct work kept[sizeof works / sizeof *works];
    return memcpy(kept, works, sizeof works);
}
