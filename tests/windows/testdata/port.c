/* Where Windows code meets Linux and threadshim.h, which Wine cannot judge. */
#include <dlfcn.h>
#include <process.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <windows.h>

#include "check.h"

#define FAILS(call, result, code, words)                                                           \
    do {                                                                                           \
        REFUSED(call, result, words);                                                              \
        CHECK_EQ(GetLastError(), code);                                                            \
    } while (0)

static HANDLE spawn(LPTHREAD_START_ROUTINE fn, void *arg, DWORD flags) {
    HANDLE thread = CreateThread(NULL, 0, fn, arg, flags, NULL);
    CHECK(thread);
    return thread;
}

static DWORD finish(HANDLE thread) {
    DWORD code;
    OK(WaitForSingleObject(thread, INFINITE));
    CHECK(GetExitCodeThread(thread, &code) && CloseHandle(thread));
    return code;
}

static DWORD waits(void *object) {
    return WaitForSingleObject(object, INFINITE);
}

static HANDLE new_event(void) {
    return CreateEventA(NULL, FALSE, FALSE, "");
}

CASE(what_is_not_safe_gives_an_error) {
    errno = EDOM;
    FAILS(CreateEventA(NULL, 0, 0, "Global\\x"), NULL, ERROR_NOT_SUPPORTED, "between processes");
    FAILS(CreateMutexW(NULL, 0, L"x"), NULL, ERROR_NOT_SUPPORTED, "between processes");
    FAILS(CreateSemaphoreA(NULL, 0, 1, "x"), NULL, ERROR_NOT_SUPPORTED, "between processes");
    FAILS(SuspendThread(GetCurrentThread()), (DWORD)-1, ERROR_NOT_SUPPORTED, "cannot be suspended");
    HANDLE event = new_event(), twice[] = {event, event}, copy;
    FAILS(DuplicateHandle(GetCurrentProcess(), event, event, &copy, 0, 0, 0), FALSE,
          ERROR_INVALID_HANDLE, "not shared");
    FAILS(WaitForMultipleObjects(2, twice, TRUE, 0), WAIT_FAILED, ERROR_INVALID_PARAMETER,
          "already");
    CHECK(DuplicateHandle(GetCurrentProcess(), event, NULL, NULL, 0, 0, DUPLICATE_CLOSE_SOURCE));
    FAILS(SetEvent(event), FALSE, ERROR_INVALID_HANDLE, "closed");
    CHECK_EQ(errno, EDOM);
}

CASE(bad_arguments_name_their_cause) {
    thread_stats before = stats();
    const DWORD invalid = ERROR_INVALID_PARAMETER;
    FAILS(CreateThread(NULL, 0, NULL, NULL, 0, NULL), NULL, invalid, "function is NULL");
    FAILS(CreateThread(NULL, 0, waits, NULL, 2, NULL), NULL, invalid, "unknown flags 0x2");
    FAILS(CreateThread(NULL, SIZE_MAX, waits, NULL, 0, NULL), NULL, invalid, "64 GiB");
    FAILS(WaitForMultipleObjects(1, NULL, FALSE, 0), WAIT_FAILED, invalid, "is NULL");
    FAILS(GetExitCodeThread(GetCurrentThread(), NULL), FALSE, invalid, "is NULL");
    FAILS(SetThreadPriority(GetCurrentThread(), INT32_MIN), FALSE, invalid,
          "not a thread priority");
    FAILS(GetThreadDescription(GetCurrentThread(), NULL), E_INVALIDARG, invalid, "is NULL");
    FAILS(waits(INVALID_HANDLE_VALUE), WAIT_FAILED, ERROR_INVALID_HANDLE, "handle -1");
    FAILS(waits(GetCurrentThread()), WAIT_FAILED, ERROR_POSSIBLE_DEADLOCK, "itself");
    CHECK_EQ(finish(spawn(waits, GetCurrentThread(), 0)), WAIT_FAILED);
    HANDLE semaphore = CreateSemaphoreA(NULL, 0, 1, NULL);
    FAILS(ReleaseSemaphore(semaphore, 0, NULL), FALSE, invalid, "0 times");
    FAILS(SetEvent(semaphore), FALSE, ERROR_INVALID_HANDLE, "names a semaphore");
    REFUSED(thread_wait((uintptr_t)semaphore, 0), ESRCH, "Windows object");
    CHECK_EQ(stats().handles_live, before.handles_live + 1);
    CHECK(CloseHandle(semaphore));
    CHECK_EQ(stats().handles_live, before.handles_live);
}

static DWORD stack_kib(void *unused) {
    (void)unused;
    return (DWORD)(info_of(thread_self()).stack_size / 1024);
}

static DWORD stack_kib_for(size_t size, DWORD flags) {
    return finish(CreateThread(NULL, size, stack_kib, NULL, flags, NULL));
}

static thread_group_handle enter_new_group(size_t stack_size, uint32_t max_threads) {
    thread_options options = THREAD_OPTIONS_INIT, defaults = THREAD_OPTIONS_INIT;
    thread_group_options group = THREAD_GROUP_OPTIONS_INIT;
    defaults.stack_size = stack_size;
    group.defaults = &defaults;
    group.max_threads = max_threads;
    OK(thread_group_create(&options.group, &group));
    OK(thread_attach(&options));
    return options.group;
}

CASE(a_stack_size_is_a_minimum_unless_it_is_a_reservation) {
    for (size_t standard = 256; standard <= 4096; standard *= 16) {
        thread_group_handle group = enter_new_group(standard * 1024, 0);
        CHECK_EQ(stack_kib_for(0, 0), max(standard, 1024));
        CHECK_EQ(stack_kib_for(4096, 0), max(standard, 1024));
        CHECK_EQ(stack_kib_for((5 << 20) + 1, 0), 6 * 1024);
        CHECK_EQ(stack_kib_for(200000, STACK_SIZE_PARAM_IS_A_RESERVATION), 256);
        OK(thread_detach());
        OK(thread_group_release(group));
    }
}

CASE(a_shutdown_drops_a_thread_that_never_ran_and_refuses_new_ones) {
    thread_group_handle group = enter_new_group(0, 2);
    HANDLE thread = spawn(waits, NULL, CREATE_SUSPENDED);
    FAILS(_beginthreadex(NULL, 0, waits, NULL, 0, NULL), 0, ERROR_MAX_THRDS_REACHED, "");
    CHECK_EQ(errno, EAGAIN);
    OK(thread_group_shutdown(group, THREAD_FOREVER));
    CHECK_EQ(finish(thread), ERROR_OPERATION_ABORTED);
    FAILS(CreateThread(NULL, 0, waits, NULL, 0, NULL), NULL, ERROR_SHUTDOWN_IN_PROGRESS,
          "shut down");
    OK(thread_detach());
    OK(thread_group_release(group));
}

static DWORD checks_its_attributes(void *nice) {
    char shown[16];
    OK(pthread_getname_np(pthread_self(), shown, sizeof shown));
    CHECK_TEXT(shown, "fourteen-bytes");
    CHECK_TEXT(info_of(thread_self()).name, "fourteen-bytes\u00e4nd more");
    CHECK_EQ(getpriority(PRIO_PROCESS, 0), min(*(int *)nice + 4, 19));
    return GetCurrentThreadId();
}

CASE(linux_sees_the_id_the_description_and_a_lower_priority) {
    int nice = getpriority(PRIO_PROCESS, 0);
    HANDLE thread = spawn(checks_its_attributes, &nice, CREATE_SUSPENDED);
    OK(SetThreadDescription(thread, L"fourteen-bytes\u00e4nd more"));
    CHECK(SetThreadPriority(thread, THREAD_PRIORITY_LOWEST));
    DWORD id = GetThreadId(thread);
    CHECK_EQ(ResumeThread(thread), 1);
    CHECK_EQ(finish(thread), id);
    CHECK_EQ(GetCurrentThreadId(), gettid());
    CHECK_EQ(GetCurrentProcessId(), getpid());
}

static HANDLE mutex, duplicate;
static DWORD slot;

static void *leaves_all_behind(void *arg) {
    OK(waits(mutex));
    CHECK(FlsSetValue(slot, malloc(10)));
    HANDLE process = GetCurrentProcess();
    CHECK(DuplicateHandle(process, GetCurrentThread(), process, &duplicate, 0, 0, 0));
    if (arg)
        ExitThread(5);
    return NULL;
}

static void other_threads_round(void) {
    for (int way = 0; way < 3; way++) {
        mutex = CreateMutexA(NULL, FALSE, NULL);
        if (way < 2)
            CHECK_EQ(on_pthread(leaves_all_behind, way ? "exit" : NULL), 5 * way);
        else
            join(start(NULL, leaves_all_behind, NULL));
        CHECK_EQ(WaitForSingleObject(mutex, 0), WAIT_ABANDONED);
        OK(finish(duplicate));
        CHECK(ReleaseMutex(mutex) && CloseHandle(mutex));
    }
}

CASE(any_threads_end_abandons_its_mutexes_and_runs_its_callbacks) {
    SetLastError(0); /* makes this thread's state before the counters are read */
    slot = FlsAlloc(free);
    check_no_leak(other_threads_round);
}

static void exits_in_hook(void *unused) {
    (void)unused;
    ExitThread(8);
}

static DWORD shuts_down(void *group) {
    return (DWORD)thread_group_shutdown(*(thread_group_handle *)group, THREAD_FOREVER);
}

CASE(exit_thread_in_a_callback_lets_the_library_go_on) {
    thread_group_handle group;
    OK(thread_group_create(&group, NULL));
    OK(thread_group_at_exit(group, exits_in_hook, NULL));
    CHECK_EQ(finish(spawn(shuts_down, &group, 0)), 8);
    OK(thread_group_shutdown(group, THREAD_FOREVER));
    OK(thread_group_release(group));
}

static void *takes_all(void *objects) {
    OK(WaitForMultipleObjects(3, objects, TRUE, INFINITE));
    CHECK(ReleaseMutex(((HANDLE *)objects)[2]));
    return NULL;
}

CASE(a_cancelled_wait_takes_nothing) {
    HANDLE objects[] = {new_event(), CreateSemaphoreA(NULL, 0, 1, NULL),
                        CreateMutexA(NULL, 0, NULL)};
    for (int i = 0; i < (under_checker() ? 4 : 200); i++) {
        pthread_t waiter;
        void *result;
        CHECK(ReleaseSemaphore(objects[1], 1, NULL));
        OK(pthread_create(&waiter, NULL, takes_all, objects));
        usleep(i % 4 * 50);
        OK(pthread_cancel(waiter));
        CHECK(SetEvent(objects[0]));
        OK(pthread_join(waiter, &result));
        /* glibc may report a cancellation that came too late to act. */
        DWORD left = WaitForMultipleObjects(2, objects, TRUE, 0);
        CHECK(left == WAIT_TIMEOUT || result == PTHREAD_CANCELED);
        CHECK_EQ(WaitForMultipleObjects(3, objects, FALSE, 0), 2);
        CHECK(ReleaseMutex(objects[2]));
    }
    for (int i = 0; i < 3; i++)
        CHECK(CloseHandle(objects[i]));
}

enum { SEATS = 5 };
static HANDLE forks[SEATS];
static int uses[SEATS];

static DWORD dines(void *arg) {
    int left = (int)(intptr_t)arg, right = (left + 1) % SEATS;
    HANDLE both[] = {forks[left], forks[right]};
    for (int meals = 0; meals < 100; meals++) {
        while (WaitForMultipleObjects(2, both, TRUE, meals % 2) == WAIT_TIMEOUT)
            SwitchToThread();
        int seen[] = {uses[left], uses[right]};
        usleep(meals % 10 ? 0 : 1000); /* so that timeouts race with releases */
        uses[left] = seen[0] + 1;
        uses[right] = seen[1] + 1;
        CHECK(ReleaseSemaphore(both[0], 1, NULL) && ReleaseSemaphore(both[1], 1, NULL));
    }
    return 0;
}

SCRIPT(overlapping_waits_for_all_lose_and_double_nothing) {
    HANDLE diners[SEATS];
    for (int i = 0; i < SEATS; i++)
        forks[i] = CreateSemaphoreA(NULL, 1, 1, NULL);
    for (intptr_t i = 0; i < SEATS; i++)
        diners[i] = spawn(dines, (void *)i, 0);
    OK(WaitForMultipleObjects(SEATS, diners, TRUE, INFINITE));
    OK(WaitForMultipleObjects(SEATS, forks, TRUE, 0));
    for (int i = 0; i < SEATS; i++)
        CHECK_EQ(uses[i], 200);
}

static sem_t running;

static DWORD announces_and_waits(void *object) {
    OK(sem_post(&running));
    return waits(object);
}

/* Go's own locks sleep with another futex operation. */
static bool is_parked(HANDLE thread) {
    char path[64];
    long call = 0, operation = 0;
    snprintf(path, sizeof path, "/proc/self/task/%u/syscall", GetThreadId(thread));
    FILE *file = fopen(path, "r");
    int fields = fscanf(file, "%ld %*x %lx", &call, (unsigned long *)&operation);
    fclose(file);
    return fields == 2 && call == SYS_futex && operation == 0x89;
}

static HANDLE park_on(HANDLE object) {
    HANDLE thread = spawn(announces_and_waits, object, 0);
    await(&running);
    EVENTUALLY(is_parked(thread));
    return thread;
}

SCRIPT(waiters_are_served_in_order_and_at_the_moment_of_the_signal) {
    OK(sem_init(&running, 0, 0));
    HANDLE event = new_event(), threads[3];
    for (int i = 0; i < 3; i++)
        threads[i] = park_on(event);
    for (int i = 0; i < 3; i++) {
        CHECK(SetEvent(event));
        CHECK_EQ(WaitForSingleObject(event, 0), WAIT_TIMEOUT);
        OK(finish(threads[i]));
    }
    event = CreateEventA(NULL, TRUE, FALSE, NULL);
    for (int i = 0; i < 3; i++)
        threads[i] = park_on(event);
    CHECK(SetEvent(event) && ResetEvent(event) && CloseHandle(event));
    for (int i = 0; i < 3; i++)
        OK(finish(threads[i]));
}

/* Every way into Go is refused in a forked child. */
SCRIPT(locks_and_slots_never_enter_go) {
    pid_t child = fork();
    if (child == 0) {
        FAILS(new_event(), NULL, ERROR_NOT_SUPPORTED, "forked child");
        CRITICAL_SECTION section;
        SRWLOCK lock = SRWLOCK_INIT;
        CONDITION_VARIABLE never = CONDITION_VARIABLE_INIT;
        InitializeCriticalSection(&section);
        EnterCriticalSection(&section);
        CHECK(!SleepConditionVariableCS(&never, &section, 1) && GetLastError() == ERROR_TIMEOUT);
        LeaveCriticalSection(&section);
        AcquireSRWLockExclusive(&lock);
        CHECK(!TryAcquireSRWLockShared(&lock));
        slot = TlsAlloc();
        CHECK(TlsSetValue(slot, &lock) && TlsGetValue(slot) == &lock);
        _exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static bool is_loaded(const char *path) {
    void *module = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    return module && dlclose(module) == 0;
}

SCRIPT(the_start_functions_module_stays_loaded) {
    for (int dropped = 0; dropped < 2; dropped++) {
        thread_group_handle group = enter_new_group(0, 0);
        void *module = dlopen(script_args[0], RTLD_NOW);
        HANDLE event = new_event();
        HANDLE thread = (HANDLE)_beginthreadex(NULL, 0, dlsym(module, "waits_in_module"), event,
                                               dropped ? CREATE_SUSPENDED : 0, NULL);
        OK(dlclose(module));
        CHECK(is_loaded(script_args[0]) && SetEvent(event));
        OK(thread_group_shutdown(group, THREAD_FOREVER));
        CHECK_EQ(finish(thread), dropped ? ERROR_OPERATION_ABORTED : 77);
        if (dropped)
            EVENTUALLY(!is_loaded(script_args[0]));
        CHECK(!is_loaded(script_args[0]));
        OK(thread_detach());
    }
}

static void fails(void *unused) {
    (void)unused;
    thread_fail("the decoder broke");
}

SCRIPT(a_thread_fails) {
    _beginthread(fails, 0, NULL);
    Sleep(INFINITE);
}

static DWORD recurses(void *depth) {
    volatile DWORD frame[64] = {1};
    return (depth == (void *)-1 ? 0 : recurses((char *)depth + 1)) + frame[0];
}

SCRIPT(a_described_thread_overflows) {
    HANDLE thread = spawn(recurses, NULL, CREATE_SUSPENDED);
    OK(SetThreadDescription(thread, L"parser"));
    ResumeThread(thread);
    finish(thread);
}

SCRIPT(exit_process) {
    ExitProcess((UINT)strtoul(script_args[0], NULL, 0));
}
