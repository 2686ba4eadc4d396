// The C++ standard library: std::thread, std::async and std::recursive_mutex.
#include <future>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "bench.h"

namespace {

uintptr_t start(task *t) {
    return reinterpret_cast<uintptr_t>(new std::thread(run_task, t));
}

void join(uintptr_t thread) {
    std::unique_ptr<std::thread>(reinterpret_cast<std::thread *>(thread))->join();
}

void call_all(task *tasks, int count) {
    std::vector<std::future<void *>> calls;
    calls.reserve(count);
    for (int i = 0; i < count; i++)
        calls.push_back(std::async(std::launch::async, run_task, &tasks[i]));
    for (auto &call : calls)
        call.get();
}

std::recursive_mutex mutex;

long locks() {
    return count_under_lock([] { mutex.lock(); }, [] { mutex.unlock(); });
}

} // namespace

const struct peer peer = {
    .version = [] { return __VERSION__; },
    .start = start,
    .join = join,
    .call_all = call_all,
    .lock = locks,
};
