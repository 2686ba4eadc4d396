// A C++ plugin with threads of its own, which its host can unload safely: they are all in one
// group, and the plugin says "stopped" only once that group's shutdown has succeeded. host.c tells
// how to build both.
#include <threadshim.hpp>

#include <stdexcept>

#include "plugin.h"

namespace {

using namespace std::chrono_literals;

struct Service {
    std::atomic<long> ticks{0}, requests{0};
    threadshim::group group; // last, so that its threads end before the rest is destroyed

    explicit Service(const threadshim::group_options &options) : group(options) {}
};

std::unique_ptr<Service> service;

// An exception must not cross into the host, which is C.
template <class F> bool succeeds(F step) {
    try {
        step();
        return true;
    } catch (const std::exception &error) {
        std::fprintf(stderr, "plugin: %s\n", error.what());
        return false;
    }
}

void start_service() {
    threadshim::group_options policy;
    policy.name = "example plugin";
    policy.max_helpers = 2;
    policy.grace_ms = THREAD_FOREVER; // the shutdown's timeout is the limit
    service = std::make_unique<Service>(policy);

    threadshim::options ticker = service->group.options();
    ticker.name = "ticker";
    ticker.flags = THREAD_BACKGROUND; // a shutdown asks it to stop
    threadshim::thread(ticker, [] {
        while (threadshim::sleep_for(100ms))
            service->ticks++;
    }).detach();
}

long sum_between(long low, long high) {
    if (low < 0)
        throw std::domain_error("the number is negative");
    long sum = 0;
    while (low < high)
        sum += ++low;
    return sum;
}

long sum(long n) {
    try {
        // While this lasts, the host's thread is a member that a shutdown waits for.
        threadshim::scoped_attach attach(service->group.options());
        threadshim::call<long> upper = threadshim::async(sum_between, n / 2, n);
        service->group.finalize([] { service->requests++; });
        return sum_between(0, n / 2) + upper.get();
    } catch (const std::exception &) { // a helper's exception arrives here too
        return -1;
    }
}

void stop_service() {
    service->group.shutdown(60s); // throws, and names who is left, unless all have ended
    service.reset();
}

} // namespace

extern "C" const plugin_api plugin = {[] { return succeeds(start_service); }, sum,
                                      [] { return succeeds(stop_service); }};
