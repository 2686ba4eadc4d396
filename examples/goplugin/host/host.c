/* Links against the Go plugin alone, and shuts its own thread and the plugin's down together. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <threadshim.h>

bool plugin_start(thread_group_handle group);

static void must(int status) {
    if (status != 0)
        errx(1, "%s", thread_last_error());
}

static void *work(void *unused) {
    thread_sleep(THREAD_FOREVER);
    puts("C: the thread was asked to stop");
    return unused;
}

static void print_live(const char *when) {
    thread_stats stats = THREAD_STATS_INIT;
    must(thread_get_stats(&stats));
    printf("%" PRIu64 " threads %s the shutdown\n", stats.threads_live, when);
    fflush(stdout); /* Go writes past stdio */
}

int main(void) {
    thread_options options = THREAD_OPTIONS_INIT;
    options.flags = THREAD_AUTO_RELEASE;
    must(thread_group_create(&options.group, NULL));
    must(thread_create(NULL, &options, work, NULL));
    if (!plugin_start(options.group))
        return 1;

    print_live("before");
    must(thread_group_request_stop(options.group));
    must(thread_group_shutdown(options.group, THREAD_FOREVER));
    print_live("after");
    must(thread_group_release(options.group));
    return 0;
}
