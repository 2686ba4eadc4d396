/* Makes the calls that its input names, one a line, for a model in Go to judge.
 *
 * A line is a verb and four numbers. The answer is a status and six numbers. Threads and calls have
 * a slot each, and wait there to be told how to end. */
#include <poll.h>

#include "ways.h"

static struct slot {
    sem_t began, go;
    enum ending ending;
} slots[1024];

static void *perform(void *arg) {
    struct slot *slot = arg;
    OK(sem_post(&slot->began));
    await(&slot->go);
    return end_as_told((void *)slot->ending);
}

static struct slot *new_slot(uint64_t index) {
    CHECK(index < sizeof slots / sizeof *slots);
    OK(sem_init(&slots[index].began, 0, 0));
    OK(sem_init(&slots[index].go, 0, 0));
    return &slots[index];
}

static uint64_t hooks_run;

static void count_hook(void *unused) {
    (void)unused;
    hooks_run++;
}

static int poll_fd(int (*open_fn)(uint64_t, int *), uint64_t handle, int timeout, uint64_t *out) {
    struct pollfd fd = {.events = POLLIN};
    int code = open_fn(handle, &fd.fd);
    if (!code) {
        *out = poll(&fd, 1, timeout);
        OK(close(fd.fd));
    }
    return code;
}

static int create(uint64_t group, uint64_t flags, uint64_t slot, uint64_t which, uint64_t *out) {
    thread_options options = setup(which);
    options.group = group;
    options.flags = (options.flags & ~THREAD_BACKGROUND) | flags;
    return thread_create(out, &options, perform, new_slot(slot));
}

static int create_group(uint64_t max_threads, uint64_t max_helpers, uint64_t *out) {
    thread_group_options options = THREAD_GROUP_OPTIONS_INIT;
    options.max_threads = max_threads;
    options.max_helpers = max_helpers;
    options.grace_ms = 600000;
    return thread_group_create(out, &options);
}

static int get_info(uint64_t handle, uint64_t *out) {
    thread_info info = THREAD_INFO_INIT;
    int code = thread_get_info(handle, &info);
    memcpy(out, (uint64_t[]){info.state, info.outcome, info.flags, info.group}, 4 * sizeof *out);
    return code;
}

/* Helpers come and go in their own time, and so are left out. */
static int count(uint64_t *out) {
    thread_stats now = stats();
    uint64_t counts[] = {now.threads_live - now.helpers_live,
                         now.handles_live - now.helpers_live,
                         now.calls_pending,
                         hooks_run,
                         thread_self(),
                         now.stacks_live + now.states_live + now.groups_live + owed};
    memcpy(out, counts, sizeof counts);
    return 0;
}

static int obey(const char *verb, const uint64_t *in, uint64_t *out) {
    thread_options options = with_flags(0);
#define ON(name, action)                                                                           \
    if (strcmp(verb, #name) == 0)                                                                  \
    return action
    ON(create, create(in[0], in[1], in[2], in[3], out));
    ON(attach, (options.group = in[0], thread_attach(&options)));
    ON(detach, thread_detach());
    ON(began, (await(&slots[in[0]].began), 0));
    ON(end, (slots[in[0]].ending = in[1], sem_post(&slots[in[0]].go)));
    ON(resume, thread_resume(in[0]));
    ON(wait, thread_wait(in[0], in[1]));
    ON(join, thread_join(in[0], (void **)out));
    ON(release, thread_release(in[0]));
    ON(poll, poll_fd(thread_open_fd, in[0], in[1], out));
    ON(poll_stop, poll_fd(thread_open_stop_fd, in[0], 0, out));
    ON(stop, thread_request_stop(in[0]));
    ON(background, thread_set_background(in[0], in[1]));
    ON(info, get_info(in[0], out));
    ON(count, count(out));
    ON(trim, thread_trim());
    ON(group_create, create_group(in[0], in[1], out));
    ON(group_stop, thread_group_request_stop(in[0]));
    ON(group_at_exit, thread_group_at_exit(in[0], count_hook, NULL));
    ON(group_shutdown, thread_group_shutdown(in[0], in[1]));
    ON(group_release, thread_group_release(in[0]));
    ON(call_begin, thread_call_begin(out, in[0], perform, new_slot(in[1])));
    ON(call_end, thread_call_end(in[0], (void **)out));
    ON(call_release, thread_call_release(in[0]));
    FAIL("no verb %s", verb);
}

SCRIPT(puppet) {
    char verb[32];
    uint64_t in[4];
    while (scanf("%31s %lu %lu %lu %lu", verb, &in[0], &in[1], &in[2], &in[3]) == 5) {
        uint64_t out[6] = {0};
        int code = obey(verb, in, out);
        printf("%d %lu %lu %lu %lu %lu %lu\n", code, out[0], out[1], out[2], out[3], out[4],
               out[5]);
        OK(fflush(stdout));
    }
}
