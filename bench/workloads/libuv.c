/* libuv: its threads, its work queue with the default pool, and its recursive mutex. */
#include <uv.h>

#include "bench.h"

static uv_mutex_t mutex;

static void setup(void) {
    CHECK(uv_mutex_init_recursive(&mutex) == 0);
}

static void run_thread(void *task) {
    run_task(task);
}

static uintptr_t start(struct task *task) {
    uv_thread_t thread;
    CHECK(uv_thread_create(&thread, run_thread, task) == 0);
    return thread;
}

static void join(uintptr_t id) {
    uv_thread_t thread = id;
    CHECK(uv_thread_join(&thread) == 0);
}

static void run_request(uv_work_t *request) {
    run_task(request->data);
}

static void call_all(struct task *tasks, int count) {
    uv_work_t requests[count];
    for (int i = 0; i < count; i++) {
        requests[i].data = &tasks[i];
        CHECK(uv_queue_work(uv_default_loop(), &requests[i], run_request, NULL) == 0);
    }
    CHECK(uv_run(uv_default_loop(), UV_RUN_DEFAULT) == 0);
}

static void lock(void) {
    uv_mutex_lock(&mutex);
}

static void unlock(void) {
    uv_mutex_unlock(&mutex);
}

static long locks(void) {
    return count_under_lock(lock, unlock);
}

const struct peer peer = {
    .version = uv_version_string,
    .setup = setup,
    .start = start,
    .join = join,
    .call_all = call_all,
    .lock = locks,
};
