// A C++ thread layer, with the standard headers on both sides of windows.h.
#include <algorithm>
#include <cmath>
#include <locale>

#include "show.h"

#include <cstdlib>
#include <cstring>
#include <ctime>
#include <limits>
#include <string>
#include <vector>

class Thread {
public:
    virtual ~Thread() = default;
    DWORD Run() {
        return finish(
            reinterpret_cast<HANDLE>(::_beginthreadex(nullptr, 0, Entry, this, 0, nullptr)));
    }
    // Members may have the names of what is redirected or refused.
    int rand() { return 4; }
    int TerminateThread() { return 5; }

private:
    static unsigned __stdcall Entry(void *self) { return static_cast<Thread *>(self)->Main(); }
    virtual unsigned Main() = 0;
};

struct Shuffler : Thread {
    unsigned Main() override {
        std::vector<int> numbers(4);
        std::generate(numbers.begin(), numbers.end(), std::rand);
        std::srand(5);
        return *std::max_element(numbers.begin(), numbers.end());
    }
};

struct Noisy {
    ~Noisy() { puts("destructor"); }
};

struct Leaver : Thread {
    unsigned Main() noexcept override {
        try {
            Noisy never_destroyed;
            ::_endthreadex(17);
        } catch (...) {
            puts("caught");
        }
        return 0;
    }
};

struct Splitter : Thread {
    unsigned Main() override {
        Noisy destroyed;
        char text[] = "x y";
        std::time_t when = 0;
        return *std::strtok(text, " ") + std::gmtime(&when)->tm_year;
    }
};

int main() {
    SHOW(RAND_MAX);
    SHOW(std::rand());
    SHOW(Shuffler().Run());
    SHOW(std::rand());
    SHOW(Shuffler().rand() + Shuffler().TerminateThread());
    SHOW(Leaver().Run());

    char text[] = "a b";
    std::time_t when = 1000000000;
    std::strtok(text, " ");
    const std::tm *calendar = std::gmtime(&when);
    SHOW(Splitter().Run());
    SHOW_TEXT(std::strtok(nullptr, " "));
    SHOW(calendar->tm_year);

    volatile LONG count = 0;
    void *volatile pointer = nullptr;
    SHOW(::InterlockedIncrement(&count));
    SHOW(::InterlockedCompareExchange(&count, 5, 1));
    SHOW(::InterlockedExchange(&count, 6));
    SHOW(InterlockedCompareExchangePointer(&pointer, text, nullptr) == nullptr);
    SHOW(InterlockedExchangePointer(&pointer, &when) == text);
    SHOW(std::min(std::numeric_limits<LONG>::max(), LONG(7)));
    SHOW(std::toupper('a', std::locale::classic()));
}
