// Every way of starting a thread against every way of ending it.
#include <atomic>
#include <clocale>
#include <string>

#include "check.h"

namespace {

void *const RESULT = reinterpret_cast<void *>(42);

struct Ending {
    const char *name;
    void (*end)();
    uint32_t outcome;
    int join_status;
};

const Ending endings[] = {
    {"return", [] {}, THREAD_OUTCOME_RETURNED, 0},
    {"thread_exit", [] { thread_exit(RESULT); }, THREAD_OUTCOME_EXITED, 0},
    {"pthread_exit", [] { pthread_exit(RESULT); }, THREAD_OUTCOME_EXITED, 0},
    {"cancel",
     [] {
         for (;;)
             pause();
     },
     THREAD_OUTCOME_CANCELLED, ECANCELED},
};

const Ending *ending;
std::atomic<int> destroyed;
pthread_key_t key;
pthread_t running;
sem_t started, may_end, destructors_done;

struct Counted {
    std::string heap = std::string(100, 'x');
    ~Counted() { destroyed++; }
};

// The state is still the thread's own here: this is the second number of its sequence.
void key_destructor(void *block) {
    CHECK_EQ(crt_rand(), 18467);
    CHECK_TEXT(crt_setlocale(LC_ALL, nullptr), "C.UTF-8");
    free(block);
    destroyed++;
    sem_post(&destructors_done);
}

void *body(void *) {
    Counted local;
    thread_local Counted per_thread;
    CHECK_EQ(crt_rand(), 41);
    CHECK(crt_setlocale(LC_ALL, "C.UTF-8"));
    CHECK_EQ(thread_resume(0), ESRCH); // leaves an error text to free
    OK(pthread_setspecific(key, malloc(50)));
    running = pthread_self();
    sem_post(&started);
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    await(&may_end);
    pthread_setcancelstate(state, nullptr);
    ending->end();
    return RESULT;
}

// Takes the thread from its start to its last destructor, calling `meanwhile` while it runs.
template <class F> void see_through(F meanwhile) {
    await(&started);
    meanwhile();
    if (ending->outcome == THREAD_OUTCOME_CANCELLED)
        OK(pthread_cancel(running));
    sem_post(&may_end);
    await(&destructors_done);
    CHECK_EQ(destroyed.exchange(0), 3);
}

void see_through() {
    see_through([] {});
}

void joined() {
    thread_stats before = stats();
    thread_handle thread = start(nullptr, body, nullptr);
    see_through();
    OK(thread_wait(thread, THREAD_FOREVER));
    CHECK_EQ(info_of(thread).outcome, ending->outcome);
    void *result;
    CHECK_EQ(thread_join(thread, &result), ending->join_status);
    CHECK(result == (ending->join_status ? nullptr : RESULT));
    thread_stats after = stats();
    CHECK_EQ(after.threads_live, before.threads_live);
    CHECK_EQ(after.stacks_live, before.stacks_live);
    CHECK_EQ(after.states_live, before.states_live);
}

void auto_released() {
    thread_options options = with_flags(THREAD_AUTO_RELEASE);
    OK(thread_create(nullptr, &options, body, nullptr));
    see_through();
}

void released_before() {
    thread_options options = with_flags(THREAD_SUSPENDED);
    thread_handle thread = start(&options, body, nullptr);
    OK(thread_release(thread));
    OK(thread_resume(thread));
    see_through();
}

void released_during() {
    thread_handle thread = start(nullptr, body, nullptr);
    see_through([&] { OK(thread_release(thread)); });
}

void released_after() {
    thread_handle thread = start(nullptr, body, nullptr);
    see_through();
    OK(thread_wait(thread, 60000));
    OK(thread_release(thread));
}

void on_host_thread(thread_fn fn) {
    pthread_t id;
    OK(pthread_create(&id, nullptr, fn, nullptr));
    see_through();
    OK(pthread_join(id, nullptr));
}

void attached() {
    on_host_thread([](void *) {
        // The key destructor runs after this detach, so give it the state that it looks for.
        struct Attach {
            Attach() { OK(thread_attach(nullptr)); }
            ~Attach() {
                OK(thread_detach());
                CHECK_EQ(crt_rand(), 41);
                CHECK(crt_setlocale(LC_ALL, "C.UTF-8"));
            }
        } attach;
        return body(nullptr);
    });
}

void never_detached() {
    on_host_thread([](void *) {
        OK(thread_attach(nullptr));
        OK(thread_attach(nullptr));
        return body(nullptr);
    });
}

void created_and_attached() {
    thread_handle thread = start(
        nullptr,
        [](void *) {
            OK(thread_attach(nullptr));
            return body(nullptr);
        },
        nullptr);
    see_through();
    CHECK_EQ(thread_join(thread, nullptr), ending->join_status);
}

void never_attached() {
    on_host_thread(body);
}

void against_every_ending(void (*way_of_starting)()) {
    OK(pthread_key_create(&key, key_destructor));
    for (sem_t *semaphore : {&started, &may_end, &destructors_done})
        sem_init(semaphore, 0, 0);
    for (const Ending &each : endings) {
        ending = &each;
        printf("%s\n", each.name);
        fflush(stdout);
        check_no_leak(way_of_starting);
    }
    OK(pthread_key_delete(key));
}

} // namespace

#define START(way)                                                                                 \
    CASE(nothing_is_left_of_a_thread_##way) {                                                      \
        against_every_ending(way);                                                                 \
    }

START(joined)
START(auto_released)
START(released_before)
START(released_during)
START(released_after)
START(attached)
START(never_detached)
START(created_and_attached)
START(never_attached)
