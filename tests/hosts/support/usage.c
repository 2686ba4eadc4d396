/* Measuring what the process holds. */
#include <dirent.h>
#include <fcntl.h>
#include <malloc.h>

#include "check.h"

static int open_proc(const char *path) {
    int fd = open(path, O_RDONLY);
    CHECK(fd >= 0);
    return fd;
}

static size_t count_mappings(void) {
    char text[4096];
    size_t lines = 0;
    int fd = open_proc("/proc/self/maps");
    for (ssize_t n; (n = read(fd, text, sizeof text)) > 0;)
        while (n > 0)
            lines += text[--n] == '\n';
    close(fd);
    return lines;
}

static size_t count_descriptors(void) {
    _Alignas(struct dirent64) char entries[4096];
    size_t count = 0;
    int fd = open_proc("/proc/self/fd");
    for (ssize_t n; (n = getdents64(fd, entries, sizeof entries)) > 0;)
        for (ssize_t at = 0; at < n; at += ((struct dirent64 *)(entries + at))->d_reclen)
            count++;
    close(fd);
    return count;
}

static size_t field(const char *status, const char *name) {
    const char *at = strstr(status, name);
    CHECK(at);
    return strtoul(at + strlen(name), NULL, 10);
}

usage usage_now(void) {
    char status[4096] = "";
    int fd = open_proc("/proc/self/status");
    CHECK(read(fd, status, sizeof status - 1) > 0);
    close(fd);
    struct mallinfo2 heap = mallinfo2();
    return (usage){.heap = heap.uordblks + heap.hblkhd,
                   .mappings = count_mappings(),
                   .mapped_kib = field(status, "VmSize:"),
                   .resident_kib = field(status, "VmRSS:"),
                   .descriptors = count_descriptors(),
                   .tasks = field(status, "Threads:")};
}

static bool counters_are(const thread_stats *before) {
    thread_stats now = stats();
    return now.threads_live == before->threads_live && now.stacks_live == before->stacks_live &&
           now.states_live == before->states_live && now.handles_live == before->handles_live;
}

void await_counters(const thread_stats *before) {
    EVENTUALLY(counters_are(before));
}

static void run_rounds(void (*round)(void), int count, const thread_stats *before) {
    for (int i = 0; i < count; i++)
        round();
    await_counters(before); /* reading the counters reclaims nothing */
    OK(thread_trim());
    CHECK_EQ(stats().stacks_cached, 0);
}

/* Go's runtime takes a thread or some memory now and then, and keeps it. That spoils one attempt,
 * whereas a leak spoils them all. */
void check_no_leak_in(void (*round)(void), int count) {
    thread_stats counters = stats();
    run_rounds(round, 2, &counters);
    if (under_checker())
        return;
    usage before, after = usage_now();
    for (int attempt = 0; attempt < 12; attempt++) {
        before = after;
        run_rounds(round, count, &counters);
        after = usage_now();
        if (after.heap == before.heap && after.mappings == before.mappings &&
            after.mapped_kib == before.mapped_kib && after.descriptors == before.descriptors)
            return;
    }
    FAIL("leak: heap %zu to %zu, mappings %zu to %zu, KiB %zu to %zu, descriptors %zu to %zu",
         before.heap, after.heap, before.mappings, after.mappings, before.mapped_kib,
         after.mapped_kib, before.descriptors, after.descriptors);
}

void check_no_leak(void (*round)(void)) {
    check_no_leak_in(round, 20);
}
