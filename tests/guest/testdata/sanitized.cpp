// Correct programs in which a sanitizer must find nothing, and planted bugs that it must find.
#include <stdexcept>
#include <string>
#include <vector>

#include "exercise.h"

namespace {

void *increment(void *number) {
    ++*static_cast<int *>(number);
    return number;
}

void increment_hook(void *number) {
    increment(number);
}

void *make_text(void *) {
    return new std::string(100, 'x');
}

enum Ending : uintptr_t { RETURN, THREAD_EXIT, PTHREAD_EXIT, FAILURE, CANCEL, THROW, ENDINGS };

// Leaves frames with poisoned edges behind.
void descend(uintptr_t ending, int depth) {
    char frame[100];
    snprintf(frame, sizeof frame, "%d", depth);
    if (depth > 0)
        descend(ending, depth - 1);
    else if (ending == THREAD_EXIT)
        thread_exit(nullptr);
    else if (ending == PTHREAD_EXIT)
        pthread_exit(nullptr);
    else if (ending == FAILURE)
        thread_fail("on purpose");
    else if (ending == THROW)
        throw std::runtime_error("on purpose");
    else if (ending == CANCEL && pthread_cancel(pthread_self()) == 0)
        thread_sleep(THREAD_FOREVER);
    CHECK_EQ(atoi(frame), depth);
}

void write_over_stack(void *) {
    char frame[8000];
    snprintf(frame, sizeof frame, "%7990d", 0);
}

void *use_stack_and_end(void *ending) {
    thread_local std::string text;
    text.assign(100, 'x');
    write_over_stack(nullptr);
    OK(thread_at_exit(write_over_stack, nullptr));
    try {
        descend(reinterpret_cast<uintptr_t>(ending), 20);
    } catch (const std::runtime_error &) {
    }
    return nullptr;
}

void end_in_every_way(const thread_options &options) {
    for (uintptr_t i = 0; i < 3 * ENDINGS; i++) {
        uintptr_t ending = i % ENDINGS;
        int status = ending == FAILURE ? EOWNERDEAD : ending == CANCEL ? ECANCELED : 0;
        CHECK_EQ(thread_join(start(&options, use_stack_and_end, (void *)ending), nullptr), status);
    }
}

void *allocate(void *, size_t size, size_t alignment) {
    void *block;
    return posix_memalign(&block, alignment, size) == 0 ? block : nullptr;
}

void overwrite_and_free(void *, void *block, size_t size) {
    memset(block, 0, size);
    free(block);
}

void *churn(void *) {
    thread_options released = with_flags(THREAD_AUTO_RELEASE);
    for (int i = 0; i < 30; i++) {
        OK(thread_create(nullptr, &released, use_stack_and_end, nullptr));
        join(start(nullptr, use_stack_and_end, nullptr));
        exercise();
    }
    return nullptr;
}

} // namespace

CASE(data_passes_through_create_resume_join_and_wait) {
    int number = 0;
    join(start(nullptr, increment, &number));
    CHECK_EQ(number, 1);

    thread_options suspended = with_flags(THREAD_SUSPENDED);
    thread_handle thread = start(&suspended, increment, &number);
    number++;
    OK(thread_resume(thread));
    OK(thread_wait(thread, 200000)); // the reaper joins it
    CHECK_EQ(number, 3);
    join(thread);

    delete static_cast<std::string *>(join(start(nullptr, make_text, nullptr)));
}

CASE(data_passes_through_calls_finalizers_and_shutdown) {
    int number = 0;
    thread_options options = with_flags(THREAD_AUTO_RELEASE);
    OK(thread_group_create(&options.group, nullptr));
    for (int i = 0; i < 20; i++, number++) {
        thread_call_handle call;
        OK(thread_call_begin(&call, options.group, increment, &number));
        OK(thread_call_end(call, nullptr));
        OK(thread_finalize(options.group, increment_hook, &number));
        OK(thread_finalize_wait(options.group, THREAD_FOREVER));
    }
    OK(thread_create(nullptr, &options, increment, &number));
    OK(thread_group_at_exit(options.group, increment_hook, &number));
    OK(thread_group_shutdown(options.group, THREAD_FOREVER));
    CHECK_EQ(number, 62);
}

CASE(data_passes_through_a_stop_request) {
    const thread_fn sleeper = [](void *number) {
        thread_sleep(THREAD_FOREVER);
        return increment(number);
    };
    const thread_fn poller = [](void *number) {
        EVENTUALLY(thread_stop_requested());
        return increment(number);
    };
    for (thread_fn fn : {sleeper, poller}) {
        int number = 0;
        thread_handle thread = start(nullptr, fn, &number);
        usleep(1000); // or the thread's start would already order the two
        number++;
        OK(thread_request_stop(thread));
        join(thread);
        CHECK_EQ(number, 2);
    }
}

CASE(a_stack_is_clean_when_it_is_reused) {
    for (uint32_t flags : {0, +THREAD_MEASURE_STACK, +THREAD_SCRUB_STACK, +THREAD_CATCH_OVERFLOW}) {
        thread_options options = with_flags(flags);
        options.stack_size = 64 * 1024;
        end_in_every_way(options);
    }
    CHECK(stats().stacks_reused > 0);
}

CASE(a_stack_is_clean_when_its_allocator_gets_it_back) {
    const thread_stack_allocator allocator = {allocate, overwrite_and_free, nullptr};
    thread_options options = THREAD_OPTIONS_INIT;
    options.stack_size = 64 * 1024;
    options.allocator = &allocator;
    end_in_every_way(options);
    CHECK_EQ(stats().allocator_fallbacks, 0);
}

CASE(a_host_thread_and_a_helper_can_be_cancelled) {
    const thread_fn attach_and_end = [](void *ending) {
        OK(thread_attach(nullptr));
        OK(thread_attach(nullptr));
        return use_stack_and_end(ending);
    };
    for (int i = 0; i < 10; i++) {
        CHECK(on_pthread(attach_and_end, (void *)CANCEL) == PTHREAD_CANCELED);
        thread_call_handle calls[3];
        for (auto &call : calls)
            OK(thread_call_begin(&call, 0, use_stack_and_end, (void *)CANCEL));
        for (auto call : calls)
            CHECK_EQ(thread_call_end(call, nullptr), ECANCELED);
    }
}

CASE(a_stack_is_clean_after_a_caught_overflow) {
    thread_options options = with_flags(THREAD_CATCH_OVERFLOW);
    options.stack_size = 64 * 1024;
    const thread_fn overflow = [](void *) -> void * {
        OK(thread_at_exit(write_over_stack, nullptr));
        descend(RETURN, 1 << 30);
        return nullptr;
    };
    for (int i = 0; i < 5; i++) {
        REFUSED(thread_join(start(&options, overflow, nullptr), nullptr), EOWNERDEAD, "overflow");
        join(start(&options, use_stack_and_end, nullptr));
    }
}

CASE(stacks_pass_between_unrelated_threads) {
    thread_stats before = stats();
    std::vector<thread_handle> threads(3);
    for (auto &thread : threads)
        thread = start(nullptr, churn, nullptr);
    for (auto thread : threads)
        join(thread);
    await_counters(&before);
    make_go_collect();
}

SCRIPT(leave_threads_at_exit) {
    thread_options options = with_flags(THREAD_SUSPENDED);
    options.locale = "C.UTF-8";
    start(&options, return_arg, nullptr);
    OK(thread_attach(nullptr));
    options.flags = THREAD_AUTO_RELEASE;
    for (int i = 0; i < 50; i++)
        OK(thread_create(nullptr, &options, return_arg, nullptr));
}

namespace {

int unguarded, turn;

// Relaxed atomics put the two writes in order without making one happen before the other.
void *planted_race(void *own_turn) {
    __atomic_add_fetch(&turn, 1, __ATOMIC_RELAXED);
    EVENTUALLY(__atomic_load_n(&turn, __ATOMIC_RELAXED) == (intptr_t)own_turn);
    unguarded++;
    __atomic_add_fetch(&turn, 1, __ATOMIC_RELAXED);
    EVENTUALLY(__atomic_load_n(&turn, __ATOMIC_RELAXED) == 4);
    return nullptr;
}

void *planted_overrun(void *index) {
    volatile char frame[8] = "";
    frame[reinterpret_cast<uintptr_t>(index)] = 1;
    return reinterpret_cast<void *>(frame[0]);
}

void *planted_leak(void *) {
    return strdup("never freed");
}

} // namespace

SCRIPT(race) {
    thread_handle first = start(nullptr, planted_race, (void *)2);
    join(start(nullptr, planted_race, (void *)3));
    join(first);
}

SCRIPT(overrun) {
    exercise();
    join(start(nullptr, planted_overrun, (void *)8));
}

SCRIPT(leak) {
    for (int i = 0; i < 20; i++) // a stale copy of a pointer may hide one or two
        OK(thread_join(start(nullptr, planted_leak, nullptr), nullptr));
}
