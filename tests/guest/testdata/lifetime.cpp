// Calls before main and after it. Each prints its name once it has worked.
#include "exercise.h"

namespace {

void work(const char *when) {
    exercise();
    CHECK(crt_rand() >= 0);
    CHECK_EQ(thread_join(0, nullptr), ESRCH);
    CHECK(*thread_last_error());
    puts(when);
}

struct Worker {
    const char *last_words;
    ~Worker() { work(last_words); }
};

const Worker global{(work("static constructor"), "static destructor")};

__attribute__((constructor(101))) void earliest() {
    work("earliest constructor");
}

__attribute__((destructor(101))) void latest() {
    work("latest destructor");
}

void *use_thread_local(void *last_words) {
    thread_local const Worker worker{static_cast<const char *>(last_words)};
    return nullptr;
}

} // namespace

SCRIPT(live) {
    OK(atexit([] { work("atexit"); }));
    join(start(nullptr, use_thread_local, const_cast<char *>("thread_local of ours")));
    on_pthread(use_thread_local, const_cast<char *>("thread_local of a pthread"));
    use_thread_local(const_cast<char *>("thread_local of main"));
}
