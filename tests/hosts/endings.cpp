// Every way of starting a thread against every way of ending it.
#include <clocale>
#include <stdexcept>
#include <string>
#include <sys/mman.h>
#include <threadshim.hpp>

#include "check.h"

namespace {

void *const RESULT = reinterpret_cast<void *>(42);

struct Ending {
    const char *name;
    void (*end)();
    uint32_t outcome;
    int join_status;
    enum { ANY, MANAGED, CREATED } needs = ANY;
};

// What threadshim::thread and threadshim::async put around their callables.
void throw_under_the_header() {
    namespace detail = threadshim::detail;
    auto job = detail::make_job<detail::keeping<void>>([] { throw std::runtime_error("thrown"); });
    detail::job::enter(job.get());
}

int recurse(int depth) {
    volatile char frame[512];
    frame[0] = 1;
    return depth < 0 ? 0 : recurse(depth + frame[0]) + frame[0];
}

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
    {"thread_fail", [] { thread_fail("failed"); }, THREAD_OUTCOME_FAILED, EOWNERDEAD},
    {"thread_set_failure", [] { OK(thread_set_failure("set")); }, THREAD_OUTCOME_FAILED, EOWNERDEAD,
     Ending::MANAGED},
    {"exception", throw_under_the_header, THREAD_OUTCOME_FAILED, EOWNERDEAD, Ending::MANAGED},
    {"overflow", [] { recurse(0); }, THREAD_OUTCOME_OVERFLOWED, EOWNERDEAD, Ending::CREATED},
};

const Ending *ending;
int destructors_due;
pthread_key_t key;
pthread_t running;
sem_t started, may_end, destroyed;

struct Counted {
    std::string heap = std::string(100, 'x');
    ~Counted() { sem_post(&destroyed); }
};

// The state is still the thread's own here: this is the second number of its sequence.
void key_destructor(void *block) {
    CHECK_EQ(crt_rand(), 18467);
    CHECK_TEXT(crt_setlocale(LC_ALL, nullptr), "C.UTF-8");
    free(block);
    sem_post(&destroyed);
}

void free_and_count(void *block) {
    free(block);
    sem_post(&destroyed);
}

void *body(void *) {
    std::optional<Counted> local;
    if (ending->outcome != THREAD_OUTCOME_OVERFLOWED) // which runs no destructor on the stack
        local.emplace();
    thread_local Counted per_thread;
    CHECK_EQ(crt_rand(), 41);
    CHECK(crt_setlocale(LC_ALL, "C.UTF-8"));
    CHECK_EQ(thread_resume(0), ESRCH); // leaves an error text to free
    OK(pthread_setspecific(key, malloc(50)));
    destructors_due = local ? 3 : 2;
    if (thread_self()) {
        OK(thread_at_exit(free_and_count, malloc(60)));
        OK(thread_set_data(&key, malloc(70), free_and_count));
        destructors_due += 2;
    }
    running = pthread_self();
    sem_post(&started);
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    await(&may_end);
    pthread_setcancelstate(state, nullptr);
    ending->end();
    return RESULT;
}

bool await_for_a_minute(sem_t *semaphore) {
    timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += 60;
    return TEMP_FAILURE_RETRY(sem_timedwait(semaphore, &limit)) == 0;
}

// Takes the thread from its start to its last destructor, calling `meanwhile` while it runs.
template <class F> void see_through(F meanwhile) {
    await(&started);
    meanwhile();
    if (ending->outcome == THREAD_OUTCOME_CANCELLED)
        OK(pthread_cancel(running));
    sem_post(&may_end);
    for (int due = destructors_due; due > 0; due--)
        CHECK(await_for_a_minute(&destroyed));
}

void see_through() {
    see_through([] {});
}

thread_handle create(uint32_t flags, thread_fn fn = body) {
    thread_options options = with_flags(flags);
    if (ending->outcome == THREAD_OUTCOME_OVERFLOWED) {
        options.flags |= THREAD_CATCH_OVERFLOW;
        options.stack_size = 64 << 10;
    }
    return start(&options, fn, nullptr);
}

void joined() {
    thread_stats before = stats();
    thread_handle thread = create(0);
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
    create(THREAD_AUTO_RELEASE);
    see_through();
}

void released_before() {
    thread_handle thread = create(THREAD_SUSPENDED);
    OK(thread_release(thread));
    OK(thread_resume(thread));
    see_through();
}

void released_during() {
    thread_handle thread = create(0);
    see_through([&] { OK(thread_release(thread)); });
}

void released_after() {
    thread_handle thread = create(0);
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
    thread_handle thread = create(0, [](void *) {
        OK(thread_attach(nullptr));
        return body(nullptr);
    });
    see_through();
    CHECK_EQ(thread_join(thread, nullptr), ending->join_status);
}

void never_attached() {
    on_host_thread(body);
}

void (*way_of_starting)();
bool failure_is_collected;

// Descriptor 2 is a file meanwhile, in which a failure must show once unless it was collected.
void round_with_reports() {
    way_of_starting();
    CHECK(sem_trywait(&destroyed) != 0);
    char text[1024] = "";
    CHECK(pread(STDERR_FILENO, text, sizeof text - 1, 0) >= 0);
    const char *report = strstr(text, " failed: ");
    CHECK_EQ(report != nullptr, ending->join_status == EOWNERDEAD && !failure_is_collected);
    CHECK(!report || !strstr(report + 1, " failed: "));
    OK(ftruncate(STDERR_FILENO, 0));
    OK(lseek(STDERR_FILENO, 0, SEEK_SET));
}

void against_every_ending(void (*way)(), int kind, bool collects) {
    way_of_starting = way;
    failure_is_collected = collects;
    FILE *usual = std::exchange(stderr, fdopen(dup(STDERR_FILENO), "w")); // for the checks
    setbuf(stderr, nullptr);
    int reports = memfd_create("reports", 0);
    CHECK_EQ(dup2(reports, STDERR_FILENO), STDERR_FILENO);
    close(reports);
    OK(pthread_key_create(&key, key_destructor));
    for (sem_t *semaphore : {&started, &may_end, &destroyed})
        sem_init(semaphore, 0, 0);
    for (const Ending &each : endings) {
        if (each.needs > kind)
            continue;
        ending = &each;
        printf("%s\n", each.name);
        fflush(stdout);
        check_no_leak(round_with_reports);
    }
    OK(pthread_key_delete(key));
    dup2(fileno(stderr), STDERR_FILENO);
    fclose(std::exchange(stderr, usual));
}

} // namespace

#define START(way, kind, collects)                                                                 \
    CASE(nothing_is_left_of_a_thread_##way) {                                                      \
        against_every_ending(way, Ending::kind, collects);                                         \
    }

START(joined, CREATED, true)
START(auto_released, CREATED, false)
START(released_before, CREATED, false)
START(released_during, CREATED, false)
START(released_after, CREATED, false)
START(attached, MANAGED, false)
START(never_detached, MANAGED, false)
START(created_and_attached, CREATED, true)
START(never_attached, ANY, false)
