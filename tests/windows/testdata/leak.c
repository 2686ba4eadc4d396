/* The classic leak test: many threads that use the C runtime, started and ended in three ways.
 * Each script takes the number of threads. */
#include <locale.h>
#include <mbstring.h>
#include <process.h>
#include <windows.h>

#include "check.h"

enum { AT_ONCE = 50, PARTS = 10 };

static sem_t done;
static bool planted;
static void *volatile lost;

static void uses_the_runtime(void *unused) {
    (void)unused;
    char text[] = "a b";
    wchar_t wide[] = L"a b";
    time_t when = 86400;
    int point, negative;
    CHECK_EQ(rand(), 41);
    CHECK(strtok(text, " ") && wcstok(wide, L" ") && _mbstok((BYTE *)text, (const BYTE *)" "));
    CHECK(strerror(EDOM) && asctime(gmtime(&when)) && _ecvt(0.5, 2, &point, &negative));
    CHECK(mbrlen("a", 1, NULL) == 1 && tmpnam(NULL));
    CHECK(_configthreadlocale(_ENABLE_PER_THREAD_LOCALE) > 0 && setlocale(LC_ALL, "C"));
    if (planted) {
        lost = malloc(1);
        lost = NULL;
    }
    OK(sem_post(&done));
}

static DWORD WINAPI returns(void *unused) {
    uses_the_runtime(unused);
    return 0;
}

static DWORD WINAPI calls_endthread(void *unused) {
    uses_the_runtime(unused);
    _endthread();
}

/* With no function for CreateThread, it uses _beginthread. */
static usage run_threads(LPTHREAD_START_ROUTINE fn, int count, const thread_stats *before) {
    for (; count > 0; count -= AT_ONCE) {
        int batch = min(count, AT_ONCE);
        for (int i = 0; i < batch; i++)
            CHECK(fn ? CloseHandle(CreateThread(NULL, 0, fn, NULL, 0, NULL))
                     : _beginthread(uses_the_runtime, 0, NULL) != (uintptr_t)-1);
        for (int i = 0; i < batch; i++)
            await(&done);
    }
    await_counters(before);
    OK(thread_trim());
    return usage_now();
}

/* Go's runtime takes a thread or some memory now and then. That spoils one part of the run, whereas
 * a leak spoils them all. Go's heap shows only in the resident size, once it has reached its own.
 */
static void stays_flat(LPTHREAD_START_ROUTINE fn) {
    int count = atoi(script_args[0]), flat_parts = 0;
    planted = script_args[1] != NULL;
    OK(sem_init(&done, 0, 0));
    thread_stats before = stats();
    int parts = under_checker() ? 1 : PARTS;
    usage seen[PARTS];
    for (int i = 0; i < parts; i++) {
        seen[i] = run_threads(fn, count / parts, &before);
        flat_parts += i > 0 && seen[i].heap <= seen[i - 1].heap &&
                      seen[i].mappings <= seen[i - 1].mappings &&
                      seen[i].descriptors <= seen[i - 1].descriptors;
        printf("%7d threads: heap %zu, mappings %zu, resident %zu KiB\n", (i + 1) * (count / parts),
               seen[i].heap, seen[i].mappings, seen[i].resident_kib);
    }
    CHECK_EQ(stats().threads_total - before.threads_total, count);
    if (under_checker())
        return;
    if (flat_parts < 3)
        FAIL("leak: the heap, mappings or descriptors keep growing");
    if (seen[PARTS - 1].resident_kib > seen[2].resident_kib + 4096)
        FAIL("leak: from %zu to %zu KiB resident", seen[2].resident_kib,
             seen[PARTS - 1].resident_kib);
}

SCRIPT(beginthread) {
    stays_flat(NULL);
}

SCRIPT(createthread) {
    stays_flat(returns);
}

SCRIPT(createthread_and_endthread) {
    stays_flat(calls_endthread);
}
