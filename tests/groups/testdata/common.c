#include "common.h"

#include <poll.h>
#include <sys/mman.h>

thread_group_options group_options(void) {
    thread_group_options options = THREAD_GROUP_OPTIONS_INIT;
    options.grace_ms = AMPLE_MS;
    return options;
}

thread_group_handle make_group(const thread_group_options *options) {
    thread_group_handle group;
    OK(thread_group_create(&group, options));
    return group;
}

thread_group_handle pool_of(uint32_t helpers) {
    thread_group_options options = group_options();
    options.max_helpers = helpers;
    return make_group(&options);
}

thread_group_handle plain_group(void) {
    return pool_of(0);
}

void end_group(thread_group_handle group) {
    OK(thread_group_shutdown(group, AMPLE_MS));
    OK(thread_group_release(group));
}

thread_options in_group(thread_group_handle group, uint32_t flags) {
    thread_options options = with_flags(flags);
    options.group = group;
    return options;
}

thread_handle start_in(thread_group_handle group, uint32_t flags, thread_fn fn, void *arg) {
    thread_options options = in_group(group, flags);
    return start(&options, fn, arg);
}

int attach_to(thread_group_handle group, uint32_t flags) {
    thread_options options = in_group(group, flags);
    return thread_attach(&options);
}

thread_call_handle begin_call(thread_group_handle group, thread_fn fn, void *arg) {
    thread_call_handle call;
    OK(thread_call_begin(&call, group, fn, arg));
    return call;
}

void *end_call(thread_call_handle call) {
    void *result;
    OK(thread_call_end(call, &result));
    return result;
}

void gate_init(gate *at) {
    sem_init(&at->reached, 0, 0);
    sem_init(&at->opened, 0, 0);
}

void *wait_at(void *arg) {
    gate *at = arg;
    sem_post(&at->reached);
    await(&at->opened);
    return NULL;
}

void hook_waits_at(void *at) {
    wait_at(at);
}

static pthread_mutex_t notes_lock = PTHREAD_MUTEX_INITIALIZER;
static char notes[1024];

void note(void *word) {
    pthread_mutex_lock(&notes_lock);
    size_t used = strlen(notes);
    snprintf(notes + used, sizeof notes - used, "%s%s", used ? " " : "", (char *)word);
    pthread_mutex_unlock(&notes_lock);
}

void *note_and_return(void *word) {
    note(word);
    return word;
}

const char *take_notes(void) {
    static char taken[sizeof notes];
    pthread_mutex_lock(&notes_lock);
    strcpy(taken, notes);
    notes[0] = '\0';
    pthread_mutex_unlock(&notes_lock);
    return taken;
}

static int real_stderr;

void capture_stderr(void) {
    real_stderr = dup(STDERR_FILENO);
    int file = memfd_create("stderr", 0);
    CHECK_EQ(dup2(file, STDERR_FILENO), STDERR_FILENO);
    close(file);
}

const char *take_stderr(void) {
    static char text[4096];
    ssize_t length = pread(STDERR_FILENO, text, sizeof text - 1, 0);
    text[length > 0 ? length : 0] = '\0';
    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);
    return text;
}

bool is_readable(int fd, int timeout_ms) {
    return TEMP_FAILURE_RETRY(poll(&(struct pollfd){fd, POLLIN, 0}, 1, timeout_ms)) == 1;
}

void *sleep_until_stopped(void *unused) {
    CHECK_EQ(thread_sleep(AMPLE_MS), ECANCELED);
    CHECK(thread_stop_requested());
    return unused;
}

void *fail_with(void *message) {
    thread_fail(message);
}

void hook_fails(void *message) {
    thread_fail(message);
}

void do_nothing(void *unused) {
    (void)unused;
}
