// threadshim for C++17: threads, calls and scopes that clean up after themselves.
//
// Header-only, on top of threadshim.h, whose rules hold here too.
//
// Errors.  A status other than 0 is thrown as std::system_error, with that errno value as its code
//     and thread_last_error() in its text. Destructors throw nothing and ignore pthread_cancel.
// Failures.  An exception that leaves a callable is the failure of its thread or call. join() and
//     get() rethrow it, with its type, and one that nobody collects is reported on stderr.
//     thread_exit, pthread_exit and cancellation unwind through the callable as usual.
// Ownership.  Callables and their arguments are copied or moved, as for std::thread, and are
//     destroyed before join() or get() returns. native_handle() lends the C handle out.
// Thread safety.  Several threads may use one object's const members at once.
#ifndef THREADSHIM_HPP
#define THREADSHIM_HPP

#include <atomic>
#include <cerrno>
#include <chrono>
#include <clocale>
#include <cstdio>
#include <cstdlib>
#include <cxxabi.h>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <poll.h>
#include <pthread.h>
#include <string>
#include <system_error>
#include <tuple>
#include <type_traits>
#include <typeinfo>
#include <unistd.h>
#include <unwind.h>
#include <utility>

#include "threadshim.h"

namespace threadshim {

// The C structs, initialized.
struct options : thread_options {
    options() noexcept : thread_options THREAD_OPTIONS_INIT {}
};
struct group_options : thread_group_options {
    group_options() noexcept : thread_group_options THREAD_GROUP_OPTIONS_INIT {}
};

// Not part of the API. It has no inline variable and no std::make_shared, since GCC gives those
// symbols that keep dlclose from unloading a plugin.
namespace detail {

// With -static-libgcc, forced unwinding aborts at the first destructor unless that copy of the
// unwinder has set itself up by running once.
[[maybe_unused]] static const _Unwind_Reason_Code unwinder_has_run =
    _Unwind_Backtrace([](_Unwind_Context *, void *) { return _URC_END_OF_STACK; }, nullptr);

// Any std::chrono::duration converts to this without overflow.
using duration = std::chrono::duration<double, std::milli>;

inline int64_t milliseconds(duration time) noexcept {
    if (time.count() > 1e15)
        return THREAD_FOREVER;
    return time.count() > 0 ? std::chrono::ceil<std::chrono::milliseconds>(time).count() : 0;
}

[[noreturn]] inline void raise(int status, const char *text) {
    throw std::system_error(status, std::generic_category(), text);
}

inline void check(int status) {
    if (status != 0)
        raise(status, thread_last_error());
}

// Whether the status is 0. Any but that and `expected` is thrown.
inline bool succeeded(int status, int expected) {
    check(status == expected ? 0 : status);
    return status == 0;
}

class pinned {
protected:
    pinned() = default;

public:
    pinned(const pinned &) = delete;
    pinned &operator=(const pinned &) = delete;
};

// A cancellation that unwinds out of a noexcept function would end the process.
class no_cancel : pinned {
    int state_;

public:
    no_cancel() noexcept { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state_); }
    ~no_cancel() { pthread_setcancelstate(state_, nullptr); }
};

} // namespace detail

// Tells whether one thread was asked to stop. A callable gets its thread's token if it takes one as
// its first parameter.
class stop_token {
public:
    explicit stop_token(thread_handle thread) noexcept : thread_(thread) {}

    // On the token's own thread this is one load. On any other it takes a few system calls, and is
    // also true once the thread has ended.
    bool stop_requested() const {
        if (thread_ == thread_self())
            return thread_stop_requested();
        pollfd stop = {-1, POLLIN, 0};
        if (!detail::succeeded(thread_open_stop_fd(thread_, &stop.fd), ESRCH))
            return true;
        detail::no_cancel guard;
        bool requested = poll(&stop, 1, 0) > 0;
        close(stop.fd);
        return requested;
    }

private:
    thread_handle thread_;
};

// thread_sleep. False as soon as the calling thread is asked to stop.
inline bool sleep_for(detail::duration time) {
    return detail::succeeded(thread_sleep(detail::milliseconds(time)), ECANCELED);
}

namespace detail {

template <class F, class... Args> decltype(auto) invoke_with_token(F &&fn, Args &&...args) {
    if constexpr (std::is_invocable_v<F, stop_token, Args...>)
        return std::invoke(std::forward<F>(fn), stop_token(thread_self()),
                           std::forward<Args>(args)...);
    else
        return std::invoke(std::forward<F>(fn), std::forward<Args>(args)...);
}

template <class F, class... Args>
using result_of = decltype(detail::invoke_with_token(std::declval<std::decay_t<F>>(),
                                                     std::declval<std::decay_t<Args>>()...));

template <class F, class... Args>
using if_callable = std::enable_if_t<
    std::disjunction_v<std::is_invocable<std::decay_t<F>, stop_token, std::decay_t<Args>...>,
                       std::is_invocable<std::decay_t<F>, std::decay_t<Args>...>>>;

// Makes the exception that is being handled the calling thread's failure. It may be bad_alloc.
inline void set_failure(const char *what) noexcept {
    const char *type = abi::__cxa_current_exception_type()->name();
    char *name = abi::__cxa_demangle(type, nullptr, nullptr, nullptr), *text = nullptr;
    type = name ? name : type;
    bool whole = asprintf(&text, "uncaught %s%s%s", type, *what ? ": " : "", what) >= 0;
    thread_set_failure(whole ? text : type);
    std::free(whole ? text : nullptr);
    std::free(name);
}

// A callable on its way through a thread, and what came of it. The owner deletes it once the thread
// is done. If the owner cannot know that, whichever of the two lets go last does.
class job : pinned {
public:
    virtual ~job() = default;

    static void *enter(void *self) {
        struct leaving {
            job *of;
            ~leaving() {
                of->destroy_callable();
                of->let_go();
            }
        } running{static_cast<job *>(self)};
        running.of->started = true;
        try {
            if (!running.of->dropped)
                return running.of->run();
        } catch (const std::exception &error) {
            running.of->failure = std::current_exception();
            set_failure(error.what());
        } catch (...) {
            if (!(running.of->failure = std::current_exception()))
                throw; // forced unwinding, which is no C++ exception
            set_failure("");
        }
        return nullptr;
    }

    void let_go() noexcept {
        if (half_free_.exchange(true))
            delete this;
    }

    std::exception_ptr failure;
    std::atomic<bool> started{false}, dropped{false};

private:
    virtual void *run() = 0;
    virtual void destroy_callable() noexcept = 0;

    std::atomic<bool> half_free_{false};
};

// What a job does with its callable's result: drop it, keep it, or end its thread with it.
template <class T> struct keeping : job {
    struct box {
        T value;
    };
    std::optional<box> result;

    template <class F> void *take(F &&produce) {
        result.emplace(box{produce()});
        return nullptr;
    }
};
template <> struct keeping<void> : job {
    template <class F> void *take(F &&produce) {
        static_cast<void>(produce());
        return nullptr;
    }
};
struct exiting : job {
    template <class F> void *take(F &&produce) {
        return reinterpret_cast<void *>(static_cast<intptr_t>(produce()));
    }
};

template <class Base, class... Parts> class bound final : public Base {
public:
    template <class... Given> explicit bound(Given &&...given) {
        parts_.emplace(std::forward<Given>(given)...);
    }

private:
    void *run() override {
        auto invoke = [](Parts &&...parts) -> decltype(auto) {
            return detail::invoke_with_token(std::move(parts)...);
        };
        return this->take(
            [&]() -> decltype(auto) { return std::apply(invoke, std::move(*parts_)); });
    }
    void destroy_callable() noexcept override { parts_.reset(); }

    std::optional<std::tuple<Parts...>> parts_;
};

template <class Base, class... Parts> std::unique_ptr<Base> make_job(Parts &&...parts) {
    return std::make_unique<bound<Base, std::decay_t<Parts>...>>(std::forward<Parts>(parts)...);
}

// The handle of a thread or call, with its job.
template <class Job> struct task {
    thread_handle handle = 0;
    std::unique_ptr<Job> job;

    task() = default;
    task(task &&other) noexcept
        : handle(std::exchange(other.handle, 0)), job(std::move(other.job)) {}
    void swap(task &other) noexcept {
        std::swap(handle, other.handle);
        job.swap(other.job);
    }

    thread_handle get() const {
        if (!handle)
            raise(EINVAL, "the object was already joined, collected, detached or moved from");
        return handle;
    }

    std::unique_ptr<Job> collect(int (*end)(thread_handle, void **)) {
        int status = end(get(), nullptr);
        check(status == ECANCELED || status == EOWNERDEAD ? 0 : status);
        task over(std::move(*this));
        if (over.job->failure)
            std::rethrow_exception(over.job->failure);
        check(status);
        return std::move(over.job);
    }

    void give_up(int (*release)(thread_handle), int64_t wait_ms) noexcept {
        if (thread_wait(handle, wait_ms) != 0)
            job.release()->let_go();
        release(std::exchange(handle, 0));
        job.reset();
    }
};

} // namespace detail

// A thread in the manner of std::jthread: it can be moved, and its destructor stops and joins it.
class thread {
public:
    thread() noexcept = default;

    // Runs fn(args...), or fn(stop_token, args...), and drops its result. Throws as thread_create
    // fails. THREAD_AUTO_RELEASE is the same as calling detach().
    template <class F, class... Args, class = detail::if_callable<F, Args...>>
    explicit thread(F &&fn, Args &&...args)
        : thread(options(), std::forward<F>(fn), std::forward<Args>(args)...) {}
    template <class F, class... Args, class = detail::if_callable<F, Args...>>
    thread(thread_options with, F &&fn, Args &&...args)
        : suspended_((with.flags & THREAD_SUSPENDED) != 0) {
        bool detached = (with.flags & THREAD_AUTO_RELEASE) != 0;
        with.flags &= ~static_cast<uint32_t>(THREAD_AUTO_RELEASE);
        task_.job = detail::make_job<detail::keeping<void>>(std::forward<F>(fn),
                                                            std::forward<Args>(args)...);
        detail::check(thread_create(&task_.handle, &with, detail::job::enter, task_.job.get()));
        if (detached)
            detach();
    }

    thread(thread &&) noexcept = default;
    thread &operator=(thread other) noexcept {
        task_.swap(other.task_);
        std::swap(suspended_, other.suspended_);
        return *this;
    }

    // Asks the thread to stop and waits for it. One that was never resumed does not run its
    // callable.
    ~thread() {
        if (!joinable())
            return;
        detail::no_cancel guard;
        thread_request_stop(task_.handle);
        thread_info info = THREAD_INFO_INIT;
        if (suspended_ && thread_get_info(task_.handle, &info) == 0 &&
            info.state == THREAD_STATE_SUSPENDED) {
            task_.job->dropped = true;
            thread_resume(task_.handle);
        }
        task_.give_up(thread_release, THREAD_FOREVER);
    }

    bool joinable() const noexcept { return task_.handle != 0; }
    thread_handle native_handle() const noexcept { return task_.handle; }
    stop_token get_stop_token() const { return stop_token(task_.get()); }

    // Does nothing unless the thread is joinable.
    void request_stop() const {
        if (joinable())
            detail::check(thread_request_stop(task_.handle));
    }

    // These, and get_stop_token, throw EINVAL unless the thread is joinable.

    void resume() const { detail::check(thread_resume(task_.get())); }

    // Whether the thread has ended in that time. Cancellation point.
    bool wait_for(detail::duration time) const {
        return detail::succeeded(thread_wait(task_.get(), detail::milliseconds(time)), ETIMEDOUT);
    }

    // Waits for the thread and rethrows its exception. Throws ECANCELED if it was cancelled, and
    // EOWNERDEAD if it failed in another way. After EDEADLK it is still joinable. Cancellation
    // point.
    void join() { task_.collect(thread_join); }

    // Lets the thread go on alone, and resumes it. A shutdown of its group still waits for it.
    void detach() {
        detail::no_cancel guard;
        thread_handle handle = task_.get();
        // A shutdown may have cancelled a suspended thread, and then the job is still ours.
        if (suspended_ && thread_resume(handle) == 0)
            while (!task_.job->started && thread_wait(handle, 1) == ETIMEDOUT) {
            }
        task_.give_up(thread_release, 0);
    }

private:
    detail::task<detail::job> task_;
    bool suspended_ = false;
};

// Owns a group. It can be moved.
class group {
public:
    explicit group(const thread_group_options &with = group_options()) {
        detail::check(thread_group_create(&handle_, &with));
    }
    group(group &&other) noexcept : handle_(std::exchange(other.handle_, 0)) {}
    group &operator=(group other) noexcept {
        std::swap(handle_, other.handle_);
        return *this;
    }

    // Asks the group to stop, shuts it down and releases it. It cannot tell you of threads that are
    // left, so call shutdown() before you unload their code.
    ~group() {
        if (!handle_)
            return;
        detail::no_cancel guard;
        thread_group_request_stop(handle_);
        thread_group_shutdown(handle_, THREAD_FOREVER);
        thread_group_release(handle_);
    }

    // All of these throw EINVAL on a group that was moved from.

    thread_group_handle native_handle() const {
        if (!handle_)
            detail::raise(EINVAL, "the group was moved from");
        return handle_;
    }

    // Options for a thread or an attach in this group.
    threadshim::options options() const {
        threadshim::options with;
        with.group = native_handle();
        return with;
    }

    void request_stop() const { detail::check(thread_group_request_stop(native_handle())); }

    // thread_group_shutdown. Throws unless nothing of the group runs any more. Cancellation point.
    void shutdown(detail::duration timeout = detail::duration::max()) const {
        detail::check(thread_group_shutdown(native_handle(), detail::milliseconds(timeout)));
    }

    // thread_finalize for any callable. An exception that leaves it is reported.
    template <class F, class = detail::if_callable<F>> void finalize(F &&fn) const {
        std::unique_ptr<detail::job> job =
            detail::make_job<detail::keeping<void>>(std::forward<F>(fn));
        auto enter = [](void *queued) { detail::job::enter(queued); };
        detail::check(thread_finalize(native_handle(), enter, job.get()));
        job.release()->let_go();
    }

private:
    thread_group_handle handle_ = 0;
};

// An asynchronous call with a result of type T, which may be void or a reference. It can be moved,
// and its destructor waits for it, so the callable may refer to the caller's variables.
template <class T> class call {
public:
    call() noexcept = default;
    call(call &&) noexcept = default;
    call &operator=(call other) noexcept {
        task_.swap(other.task_);
        return *this;
    }
    ~call() {
        if (!valid())
            return;
        detail::no_cancel guard;
        // The wait fails if no helper can be started for the call. Then it must never begin.
        if (thread_wait(task_.handle, THREAD_FOREVER) != 0)
            task_.job->dropped = true;
        task_.give_up(thread_call_release, task_.job->started ? THREAD_FOREVER : 0);
    }

    bool valid() const noexcept { return task_.handle != 0; }
    thread_call_handle native_handle() const noexcept { return task_.handle; }

    // These throw EINVAL unless the call is valid.

    // Whether the call is over in that time. Cancellation point.
    bool wait_for(detail::duration time) const {
        return detail::succeeded(thread_wait(task_.get(), detail::milliseconds(time)), ETIMEDOUT);
    }

    // Waits for the result, once. Throws as thread::join does, and ECANCELED also for a call that a
    // shutdown found queued, or that ended its thread in place of a result. Cancellation point.
    T get() {
        auto job = task_.collect(thread_call_end);
        if constexpr (!std::is_void_v<T>) {
            if (!job->result)
                detail::raise(ECANCELED, "the call ended its thread and left no result");
            return std::forward<T>(job->result->value);
        }
    }

    // For async().
    call(thread_group_handle in, std::unique_ptr<detail::keeping<T>> job) {
        task_.job = std::move(job);
        detail::job *queued = task_.job.get();
        detail::check(thread_call_begin(&task_.handle, in, detail::job::enter, queued));
    }

private:
    detail::task<detail::keeping<T>> task_;
};

// Queues fn(args...), or fn(stop_token, args...), for the pool of the given group or else of the
// caller's current one. Throws as thread_call_begin fails.
template <class F, class... Args, class = detail::if_callable<F, Args...>>
[[nodiscard]] auto async(F &&fn, Args &&...args) {
    using T = detail::result_of<F, Args...>;
    return call<T>(
        0, detail::make_job<detail::keeping<T>>(std::forward<F>(fn), std::forward<Args>(args)...));
}
template <class F, class... Args, class = detail::if_callable<F, Args...>>
[[nodiscard]] auto async(const group &in, F &&fn, Args &&...args) {
    using T = detail::result_of<F, Args...>;
    return call<T>(in.native_handle(), detail::make_job<detail::keeping<T>>(
                                           std::forward<F>(fn), std::forward<Args>(args)...));
}

// thread_run_main for any callable that returns an int. An exception that leaves it is reported and
// gives 1. After an exit request this returns while the callable may still run.
template <class F, class = detail::if_callable<F>>
[[nodiscard]] int run_main(F &&fn, const thread_options &with = options()) {
    struct sharing {
        detail::job *job;
        ~sharing() {
            if (job)
                job->let_go();
        }
    } primary{detail::make_job<detail::exiting>(std::forward<F>(fn)).release()};
    auto enter = [](void *job) {
        return static_cast<int>(reinterpret_cast<intptr_t>(detail::job::enter(job)));
    };
    int code = 0, status = thread_run_main(&code, &with, enter, primary.job);
    if (status != 0)
        delete std::exchange(primary.job, nullptr);
    detail::check(status);
    return code;
}

// Attaches the calling thread for as long as the object lives. Throws as thread_attach fails.
class scoped_attach : detail::pinned {
public:
    explicit scoped_attach(const thread_options &with = options()) {
        detail::check(thread_attach(&with));
    }
    ~scoped_attach() { thread_detach(); }
};

// Gives the calling thread a locale, as crt_setlocale does, for as long as the object lives. Throws
// EINVAL for one that is not installed.
class scoped_locale : detail::pinned {
public:
    explicit scoped_locale(const char *name, int category = LC_ALL)
        : followed_global_(crt_configthreadlocale(CRT_LOCALE_ASK) == CRT_LOCALE_GLOBAL),
          before_(set(LC_ALL, nullptr)) {
        set(category, name);
    }
    ~scoped_locale() {
        if (followed_global_)
            crt_configthreadlocale(CRT_LOCALE_GLOBAL);
        else
            crt_setlocale(LC_ALL, before_.c_str());
    }

private:
    static const char *set(int category, const char *name) {
        const char *now = crt_setlocale(category, name);
        detail::check(now ? 0 : EINVAL);
        return now;
    }

    bool followed_global_;
    std::string before_;
};

} // namespace threadshim

#endif
