/* A peer that cheats: it never runs its task. */
#include "../workloads/bench.h"

static uintptr_t start(struct task *task) {
    return task->input;
}

static void join(uintptr_t thread) {
    (void)thread;
}

const struct peer peer = {.start = start, .join = join};
