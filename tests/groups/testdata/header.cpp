// threadshim.hpp.
#include <threadshim.hpp>

#include <stdexcept>
#include <vector>

#include "common.h"

namespace ts = threadshim;
using namespace std::chrono_literals;

namespace {

struct Custom {
    int number;
};

std::atomic<int> live;

// Owns heap, so that a missed destructor shows as a leak too.
struct Counted {
    std::string heap = std::string(100, 'x');
    Counted() { live++; }
    Counted(const Counted &) { live++; }
    ~Counted() { live--; }
};

template <class Error, class F> Error thrown_by(F fn) {
    try {
        fn();
    } catch (const Error &error) {
        return error;
    }
    FAIL("nothing was thrown");
}

#define THROWS(statement, status, words)                                                           \
    do {                                                                                           \
        auto error = thrown_by<std::system_error>([&] { statement; });                             \
        CHECK(error.code() == std::errc(status));                                                  \
        CHECK(strstr(error.what(), words));                                                        \
    } while (0)

void until_stopped(ts::stop_token token) {
    CHECK(!ts::sleep_for(std::chrono::hours::max()));
    CHECK(token.stop_requested());
}

ts::options flagged(uint32_t flags, const ts::group *in = nullptr) {
    ts::options options = in ? in->options() : ts::options();
    options.flags = flags;
    return options;
}

struct Adder {
    int sum = 0;
    void add(int n) { sum += n; }
};

void take_any_callable() {
    Adder adder;
    ts::thread(&Adder::add, &adder, 1).join();
    ts::thread([](Adder &to, std::unique_ptr<int> n) { to.add(*n); }, std::ref(adder),
               std::make_unique<int>(2))
        .join();
    ts::options options;
    options.name = "named";
    options.stack_size = 1 << 20;
    ts::thread named(
        options,
        [&, owned = std::make_unique<Counted>()](ts::stop_token token, int n) {
            CHECK(!token.stop_requested());
            CHECK(info_of(thread_self()).name == std::string("named"));
            adder.add(n);
            return std::string("dropped");
        },
        4);
    CHECK(named.wait_for(std::chrono::seconds::max()));
    CHECK_EQ(live, 0); // on the thread, although nobody has joined it
    CHECK_EQ(info_of(named.native_handle()).stack_size, 1 << 20);
    named.join();
    CHECK_EQ(adder.sum, 7);
}

void move_and_destroy_threads() {
    Counted held;
    std::vector<ts::thread> threads;
    for (int i = 0; i < 3; i++)
        threads.emplace_back([held](ts::stop_token token) { until_stopped(token); });
    CHECK(!threads[0].wait_for(-1s));
    ts::thread moved = std::move(threads[0]);
    CHECK(moved.joinable() && !threads[0].joinable());
    moved = std::move(threads[1]);
    CHECK_EQ(live, 3);
    ts::thread &same = moved;
    moved = std::move(same);
    CHECK(moved.joinable());
    threads.clear();
    moved = ts::thread();
    CHECK_EQ(live, 1);
}

void throw_and_join() {
    ts::thread standard([] { throw std::out_of_range("too far"); });
    CHECK(standard.wait_for(1h));
    thread_info info = info_of(standard.native_handle());
    CHECK_EQ(info.outcome, THREAD_OUTCOME_FAILED);
    CHECK_TEXT(info.failure, "uncaught std::out_of_range: too far");
    CHECK(thrown_by<std::out_of_range>([&] { standard.join(); }).what() == std::string("too far"));
    CHECK(!standard.joinable());
    CHECK_EQ(thrown_by<Custom>([] { ts::thread([] { throw Custom{7}; }).join(); }).number, 7);
    CHECK_EQ(thrown_by<int>([] { ts::async([]() -> char { throw 8; }).get(); }), 8);
}

void cancel_self() {
    pthread_cancel(pthread_self());
    pthread_testcancel();
}

// The inner objects are destroyed by the unwinding, with a cancellation pending in one case.
template <class End> auto unwinding(End end) {
    return [end, held = Counted()] {
        Counted local;
        ts::scoped_attach attach;
        ts::scoped_locale locale("C.UTF-8");
        ts::thread inner(until_stopped);
        try {
            throw Custom{1};
        } catch (const Custom &) {
            end();
        }
        return 1;
    };
}

void unwind_by_force() {
    ts::group group;
    ts::thread(unwinding([] { thread_exit(nullptr); })).join();
    ts::thread(unwinding([] { pthread_exit(nullptr); })).join();
    THROWS(ts::thread(unwinding(cancel_self)).join(), ECANCELED, "cancelled");
    THROWS(ts::thread(unwinding([] { thread_fail("in C"); })).join(), EOWNERDEAD, "in C");
    THROWS(ts::async(group, unwinding([] { thread_exit(nullptr); })).get(), ECANCELED, "no result");
    THROWS(ts::async(group, unwinding(cancel_self)).get(), ECANCELED, "cancelled");
    CHECK_EQ(live, 0);
}

int recurse(int depth) {
    volatile int step = 1;
    return depth < 0 ? 0 : recurse(depth + step) + step;
}

void overflow() {
    ts::options catching = flagged(THREAD_CATCH_OVERFLOW);
    catching.stack_size = 64 << 10;
    thread_group_options options = group_options();
    options.defaults = &catching;
    ts::group group(options);
    auto deep = [held = Counted()] { return recurse(0); };
    THROWS(ts::thread(catching, deep).join(), EOWNERDEAD, "overflow");
    THROWS(ts::async(group, deep).get(), EOWNERDEAD, "overflow");
    CHECK_EQ(ts::async(group, [] { return 1; }).get(), 1);
    CHECK_EQ(live, 1);
}

void never_run() {
    auto forbidden = [held = Counted()] { FAIL("it ran"); };
    { ts::thread dropped(flagged(THREAD_SUSPENDED), forbidden); }
    ts::group group;
    ts::thread joined(flagged(THREAD_SUSPENDED, &group), forbidden);
    ts::thread detached(flagged(THREAD_SUSPENDED, &group), forbidden);
    group.shutdown();
    THROWS(joined.join(), ECANCELED, "cancelled");
    detached.detach();
    THROWS(ts::thread(group.options(), forbidden), ESHUTDOWN, "shut down");
    THROWS(ts::async(group, forbidden).get(), ESHUTDOWN, "shut down");
    THROWS(group.finalize(forbidden), ESHUTDOWN, "shut down");
    THROWS((void)ts::run_main([forbidden] { return 0; }, group.options()), ESHUTDOWN, "shut down");
    CHECK_EQ(live, 1);
}

void detach_threads() {
    std::atomic<int> ran{0};
    {
        ts::group_options options;
        options.grace_ms = AMPLE_MS;
        ts::group group(options);
        auto body = [&ran, held = Counted()](ts::stop_token token) {
            until_stopped(token);
            ran++;
        };
        ts::thread(group.options(), body).detach();
        ts::thread(flagged(THREAD_SUSPENDED, &group), body).detach();
        CHECK(!ts::thread(flagged(THREAD_AUTO_RELEASE, &group), body).joinable());
        group.finalize([&ran, held = std::make_unique<Counted>()] { ran++; });
    }
    CHECK_EQ(ran, 4);
    CHECK_EQ(live, 0);
}

long fibonacci(int n) {
    if (n < 2)
        return n;
    ts::call<long> first = ts::async(fibonacci, n - 1);
    return fibonacci(n - 2) + first.get();
}

ts::group pool(uint32_t helpers) {
    thread_group_options options = group_options();
    options.max_helpers = helpers;
    return ts::group(options);
}

void get_typed_results() {
    ts::group group = pool(1);
    int number = 0;
    CHECK_EQ(ts::async(group, fibonacci, 5).get(), 5);
    CHECK_EQ(*ts::async(group, [] { return std::make_unique<int>(3); }).get(), 3);
    CHECK(&ts::async(group, [&]() -> int & { return number; }).get() == &number);
    ts::async(
        group, [&](int n) { number = n; }, 6)
        .get();
    {
        auto never_collected = ts::async(group, [&] {
            number++;
            return Counted();
        });
    }
    CHECK_EQ(number, 7);
    CHECK_EQ(live, 0);
}

// Each leak round needs helpers that end with it.
template <void (*round)()> void in_own_group() {
    ts::group group = pool(0);
    ts::scoped_attach attach(group.options());
    round();
}

} // namespace

CASE(a_thread_takes_any_callable_with_options_and_a_token) {
    check_no_leak_in(take_any_callable, 4);
}

CASE(a_thread_is_stopped_and_joined_when_it_is_destroyed_or_replaced) {
    check_no_leak_in(move_and_destroy_threads, 4);
}

CASE(an_exception_is_a_failure_and_is_rethrown_with_its_type) {
    check_no_leak_in(in_own_group<throw_and_join>, 4);
}

CASE(forced_unwinding_runs_destructors) {
    check_no_leak_in(unwind_by_force, 4);
}

CASE(a_caught_overflow_is_thrown_at_the_owner_who_frees_the_callable) {
    check_no_leak_in(overflow, 3);
}

CASE(a_callable_that_never_runs_is_destroyed) {
    check_no_leak_in(never_run, 4);
}

CASE(a_group_stops_and_outlasts_its_detached_threads_and_finalizers) {
    check_no_leak_in(detach_threads, 4);
}

CASE(calls_give_typed_results_and_are_waited_for) {
    check_no_leak_in(get_typed_results, 4);
}

CASE(a_call_that_a_shutdown_finds_queued_is_cancelled) {
    ts::group group = pool(1);
    gate at;
    gate_init(&at);
    ts::call<void> running = ts::async(group, [&](ts::stop_token token) {
        sem_post(&at.reached);
        until_stopped(token);
    });
    ts::call<int> queued;
    queued = ts::async(group, [held = Counted()] { return 1; });
    await(&at.reached);
    CHECK(!queued.wait_for(1ms));
    group.shutdown();
    running.get();
    THROWS(queued.get(), ECANCELED, "cancelled");
    CHECK_EQ(live, 0);
    THROWS(queued.get(), EINVAL, "collected");
}

CASE(an_exception_that_nobody_collects_is_reported) {
    capture_stderr();
    {
        ts::group group = pool(1);
        ts::thread thread([] { throw std::runtime_error("in a thread"); });
        auto call = ts::async(group, [] { throw Custom{1}; });
        group.finalize([] { throw 1; });
    }
    thread_stats before = stats();
    CHECK_EQ(ts::run_main([]() -> int { throw std::logic_error("in main"); }), 1);
    await_counters(&before);
    std::string reports = take_stderr();
    for (const char *text : {"failed: uncaught std::runtime_error: in a thread\n", "::Custom\n",
                             "failed: uncaught int\n", "std::logic_error: in main\n"})
        CHECK(reports.find(text) != reports.npos);
}

CASE(run_main_gives_its_callables_code) {
    CHECK_EQ(ts::run_main([held = Counted()] { return -4; }), -4);
    CHECK_EQ(live, 0);
}

CASE(a_token_answers_for_its_own_thread_wherever_it_is_asked) {
    gate at;
    gate_init(&at);
    ts::thread asked(wait_at, &at), unasked(flagged(THREAD_SUSPENDED), until_stopped);
    unasked.resume();
    ts::stop_token token = asked.get_stop_token();
    CHECK(!token.stop_requested());
    asked.request_stop();
    CHECK(token.stop_requested() && !unasked.get_stop_token().stop_requested());
    sem_post(&at.opened);
    asked.join();
    CHECK(token.stop_requested());
    CHECK(ts::sleep_for(10us));
}

CASE(a_thread_may_destroy_its_own_object_but_not_join_it) {
    ts::group group;
    gate at;
    gate_init(&at);
    std::unique_ptr<ts::thread> self;
    self = std::make_unique<ts::thread>(group.options(), [&, held = Counted()] {
        wait_at(&at);
        THROWS(self->join(), EDEADLK, "itself");
        self.reset();
        CHECK_EQ(live, 1);
    });
    sem_post(&at.opened);
    group.shutdown();
    CHECK_EQ(live, 0);
}

CASE(a_destructor_finishes_although_a_cancellation_is_pending) {
    ts::thread outer([] {
        {
            ts::group group = pool(1);
            ts::thread inner(group.options(), until_stopped);
            auto call = ts::async(group, [] { return ts::sleep_for(5ms); });
            pthread_cancel(pthread_self());
        }
        note(const_cast<char *>("destroyed"));
        pthread_testcancel();
    });
    THROWS(outer.join(), ECANCELED, "cancelled");
    CHECK_TEXT(take_notes(), "destroyed");
}

CASE(scopes_put_back_what_they_found) {
    ts::group group;
    {
        ts::scoped_attach attach(group.options());
        CHECK_EQ(info_of(thread_self()).group, group.native_handle());
        ts::scoped_locale characters("C.UTF-8", LC_CTYPE);
        std::string mixed = crt_setlocale(LC_ALL, nullptr);
        {
            ts::scoped_locale plain("C");
            CHECK_EQ(MB_CUR_MAX, 1);
            CHECK(crt_setlocale(LC_TIME, "C.UTF-8"));
        }
        THROWS(ts::scoped_locale("xx_XX"), EINVAL, "xx_XX");
        CHECK(MB_CUR_MAX > 1 && mixed == crt_setlocale(LC_ALL, nullptr));
    }
    CHECK_EQ(thread_self(), 0);
    ts::thread([] {
        { ts::scoped_locale wide("C.UTF-8"); }
        CHECK(uselocale(nullptr) == LC_GLOBAL_LOCALE);
    }).join();
}

CASE(misuse_throws_and_names_the_cause) {
    ts::thread none;
    none.request_stop();
    THROWS(none.join(), EINVAL, "already joined");
    THROWS(none.detach(), EINVAL, "already joined");
    THROWS(ts::thread(flagged(1 << 20), [] {}), EINVAL, "unknown flags");
    THROWS(ts::scoped_attach(flagged(THREAD_SUSPENDED)), EINVAL, "only to a new thread");
    ts::group_options options;
    options.grace_ms = -2;
    THROWS(ts::group{options}, EINVAL, "negative");

    ts::group first, second = std::move(first);
    THROWS(first.shutdown(), EINVAL, "moved from"); // and not the default group's shutdown
    ts::thread slow(second.options(), until_stopped);
    THROWS(second.shutdown(1ms), ETIMEDOUT, "foreground");
    second.request_stop();
    second.shutdown(1h);
}
