// threadshim.hpp: threads that stop and join themselves, and exceptions that reach the waiter.
#include <chrono>
#include <iostream>
#include <stdexcept>
#include <string>
#include <threadshim.hpp>
#include <vector>

using namespace std::chrono_literals;

int main() {
    threadshim::group workers; // its destructor shuts it down

    threadshim::options options = workers.options();
    options.name = "heartbeat";
    threadshim::thread heartbeat(options, [] { // its destructor stops and joins it
        while (threadshim::sleep_for(1h))
            std::cout << "still here\n";
        std::cout << "the heartbeat was asked to stop\n";
    });

    auto parse = [](const std::string &text) { return std::stoi(text); };
    std::vector<threadshim::call<int>> calls;
    for (const char *text : {"12", "twelve", "30"})
        calls.push_back(threadshim::async(workers, parse, text));

    int sum = 0;
    for (auto &call : calls) {
        try {
            sum += call.get();
        } catch (const std::invalid_argument &) {
            std::cout << "one text was not a number\n";
        }
    }
    std::cout << "the others add up to " << sum << '\n';
}
