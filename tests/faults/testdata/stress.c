/* stress WORKERS OPERATIONS SEED: workers apply every operation at random to the threads, calls and
 * groups in shared slots, so that any two can meet on one handle. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>

#include "ways.h"

#define ADD(counter, n) __atomic_add_fetch(&(counter), n, __ATOMIC_SEQ_CST)
#define LOAD(slot) __atomic_load_n(&(slot), __ATOMIC_SEQ_CST)
#define SWAP(slot, value) __atomic_exchange_n(&(slot), value, __ATOMIC_SEQ_CST)
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define ANY(array) (array)[pick(COUNT(array))]

/* Gives the call's status, which must be 0 or one of those listed. */
#define ONE_OF(call, ...) one_of(call, (int[]){__VA_ARGS__, 0}, #call, __LINE__)

static int one_of(int code, const int *allowed, const char *call, int line) {
    for (; code != *allowed; allowed++)
        if (*allowed == 0)
            check_failed(__FILE__, line, "%s gave %s", call, strerror(code));
    return code;
}

/* True if unreliable_spawn.c is linked in. */
__attribute__((weak)) bool starts_fail;

/* Gives the status of a call that may need a new thread, repeated until it got one. */
#define PERSIST(call)                                                                              \
    ({                                                                                             \
        int status_;                                                                               \
        while ((status_ = (call)) == EAGAIN && starts_fail) {                                      \
        }                                                                                          \
        status_;                                                                                   \
    })

static bool got_no_helper(int code) {
    return starts_fail && code == EOWNERDEAD && strstr(thread_last_error(), "no helper");
}

static __thread unsigned seed;

static unsigned pick(unsigned choices) {
    return (unsigned)rand_r(&seed) % choices;
}

/* A thread or a call, in one word. */
typedef union task {
    uint64_t word;
    struct {
        uint64_t handle : 56, ending : 6, is_call : 1;
        uint64_t droppable : 1; /* a shutdown may cancel it before it runs */
    };
} task;

static uint64_t threads[24], calls[8];
static uint64_t passing; /* a thread that its creator is about to join */
static thread_group_handle groups[3];
static long uncollected; /* handles that exactly one join or release must still succeed on */
static int null_fd;

static task any_thread(void) {
    return (task){pick(4) ? LOAD(ANY(threads)) : LOAD(passing)};
}

static task any_task(void) {
    return pick(4) ? any_thread() : (task){LOAD(ANY(calls))};
}

static thread_group_handle any_group(void) {
    return pick(4) ? LOAD(ANY(groups)) : 0;
}

/* ---- Threads and calls ---- */

static void let_end(task t) {
    if (t.is_call)
        return;
    ONE_OF(thread_resume(t.handle), ESRCH);
    ONE_OF(thread_request_stop(t.handle), ESRCH);
}

static void collect(task t) {
    let_end(t);
    void *result = &t;
    bool joins = pick(3);
    int code = joins ? (t.is_call ? thread_call_end : thread_join)(t.handle, &result)
                     : (t.is_call ? thread_call_release : thread_release)(t.handle);
    if (code == ESRCH || code == EINVAL) /* another worker came first */
        return;
    ADD(uncollected, -1);
    if (!joins)
        OK(code);
    else if (!(t.droppable && code == ECANCELED) && !got_no_helper(code))
        check_ending(t.ending, code, result);
}

static void collect_any(void) {
    collect(any_task());
}

static void create(void) {
    thread_options options = setup(pick(SETUPS));
    options.flags |= (pick(4) ? 0 : THREAD_SUSPENDED) | (pick(4) ? 0 : THREAD_AUTO_RELEASE);
    options.group = any_group();
    task t = {.ending = pick(ENDINGS),
              .droppable = options.group && options.flags & THREAD_SUSPENDED};
    thread_handle handle;
    if (ONE_OF(thread_create(&handle, &options, end_as_told, (void *)(uintptr_t)t.ending), ESRCH,
               ESHUTDOWN, EAGAIN))
        return;
    t.handle = handle;
    ADD(uncollected, !(options.flags & THREAD_AUTO_RELEASE));
    collect((task){SWAP(ANY(threads), t.word)});
}

/* Plain threads that their creator joins take a shorter way, until somebody else looks at them. */
static void create_and_join(void) {
    for (int rounds = pick(6); rounds > 0; rounds--) {
        task t = {.ending = pick(2) ? RETURNS : pick(AWAITS_STOP)};
        thread_handle handle;
        OK(PERSIST(thread_create(&handle, NULL, end_as_told, (void *)(uintptr_t)t.ending)));
        t.handle = handle;
        ADD(uncollected, 1);
        SWAP(passing, t.word);
        void *result;
        int code = thread_join(handle, &result);
        if (code != ESRCH && code != EINVAL) {
            ADD(uncollected, -1);
            check_ending(t.ending, code, result);
        }
    }
}

/* A call that waits for another, and so lends its place. */
static void *call_and_wait(void *ending) {
    thread_call_handle inner;
    void *result;
    if (!ONE_OF(PERSIST(thread_call_begin(&inner, 0, return_arg, &inner)), ESHUTDOWN)) {
        int code = PERSIST(thread_call_end(inner, &result));
        CHECK(code ? code == ECANCELED || got_no_helper(code) : result == &inner);
    }
    return end_as_told(ending);
}

static void call(void) {
    thread_group_handle group = any_group();
    task t = {
        .ending = pick(2) ? RETURNS : pick(AWAITS_STOP), .is_call = 1, .droppable = group != 0};
    thread_call_handle handle;
    thread_fn fn = pick(3) ? end_as_told : call_and_wait;
    if (ONE_OF(thread_call_begin(&handle, group, fn, (void *)(uintptr_t)t.ending), ESRCH, ESHUTDOWN,
               starts_fail ? EAGAIN : 0))
        return;
    t.handle = handle;
    ADD(uncollected, 1);
    collect((task){SWAP(ANY(calls), t.word)});
}

static void check_ended(task t) {
    thread_info info = THREAD_INFO_INIT;
    if (!t.is_call && !ONE_OF(thread_get_info(t.handle, &info), ESRCH))
        CHECK(info.state == THREAD_STATE_ENDED && !info.stack_low);
}

static void wait_briefly(void) {
    task t = any_task();
    if (!ONE_OF(thread_wait(t.handle, pick(16) == 0), ESRCH, ETIMEDOUT))
        check_ended(t);
}

static void wait_for_end(void) {
    task t = any_task();
    let_end(t);
    if (!ONE_OF(thread_wait(t.handle, pick(2) ? THREAD_FOREVER : 600000), ESRCH))
        check_ended(t);
}

static void poll_for_end(void) {
    task t = any_task();
    struct pollfd end = {.events = POLLIN};
    bool for_stop = !t.is_call && pick(2);
    if (ONE_OF((for_stop ? thread_open_stop_fd : thread_open_fd)(t.handle, &end.fd), ESRCH))
        return;
    if (pick(2)) {
        let_end(t);
        CHECK_EQ(poll(&end, 1, -1), 1);
        if (!for_stop)
            check_ended(t);
    }
    OK(close(end.fd));
}

static void *wait_forever(void *handle) {
    ONE_OF(thread_wait((uintptr_t)handle, THREAD_FOREVER), ESRCH);
    return NULL;
}

static void cancel_a_waiter(void) {
    pthread_t waiter;
    OK(pthread_create(&waiter, NULL, wait_forever, (void *)(uintptr_t)any_task().handle));
    if (pick(2))
        sched_yield();
    OK(pthread_cancel(waiter));
    OK(pthread_join(waiter, NULL));
}

static void poke(void) {
    thread_handle thread = any_thread().handle;
    thread_info info = THREAD_INFO_INIT;
    switch (pick(5)) {
    case 0:
        ONE_OF(thread_resume(thread), ESRCH);
        break;
    case 1:
        ONE_OF(thread_request_stop(thread), ESRCH);
        break;
    case 2:
        ONE_OF(thread_signal(thread, SIGUSR1), ESRCH);
        break;
    case 3:
        ONE_OF(thread_set_background(thread, pick(2)), ESRCH);
        break;
    default:
        if (!ONE_OF(thread_get_info(thread, &info), ESRCH))
            CHECK(info.handle == thread && info.role == THREAD_ROLE_SECONDARY);
    }
}

static void attach(void) {
    thread_handle before = thread_self();
    thread_options options = with_flags(pick(2) ? THREAD_FOREGROUND : 0);
    options.group = any_group();
    options.locale = pick(2) ? "C.UTF-8" : NULL;
    if (!ONE_OF(thread_attach(&options), ESRCH, ESHUTDOWN, EAGAIN)) {
        CHECK(thread_self() && (!before || thread_self() == before));
        (pick(3) ? poke : attach)();
        OK(thread_detach());
    }
    CHECK_EQ(thread_self(), before);
}

static void *end_while_attached(void *group) {
    thread_options options = THREAD_OPTIONS_INIT;
    options.group = (uintptr_t)group;
    if (!ONE_OF(thread_attach(&options), ESRCH, ESHUTDOWN, EAGAIN))
        end_as_told((void *)(uintptr_t)((uintptr_t)group % AWAITS_STOP));
    return NULL;
}

static void attach_a_pthread(void) {
    on_pthread(end_while_attached, (void *)(uintptr_t)any_group());
}

/* ---- Groups ---- */

/* How many finalizers and exit hooks of a group are due. */
static long *due_in(thread_group_handle group) {
    static long due[1 << 20];
    return &due[group % COUNT(due)];
}

static void count_in(void *unused) {
    (void)unused;
    owe();
}

static void settle(void *counter) {
    ADD(*(long *)counter, -1);
    repay(NULL);
}

static void settle_and_exit(void *counter) {
    settle(counter);
    thread_fail("as planned");
}

static void queue_callback(void) {
    thread_group_handle group = LOAD(ANY(groups));
    owe();
    long *counter = due_in(group);
    int code = pick(4) ? thread_finalize(group, pick(8) ? settle : settle_and_exit, counter)
                       : thread_group_at_exit(group, settle, counter);
    if (ONE_OF(code, ESRCH, ESHUTDOWN, starts_fail ? EAGAIN : 0))
        repay(NULL);
    else
        ADD(*counter, 1); /* late, so the count may dip below 0 but is never too high */
    if (pick(4) == 0)
        ONE_OF(PERSIST(thread_finalize_wait(group, pick(2) ? 0 : THREAD_FOREVER)), ESRCH,
               ETIMEDOUT);
}

static thread_group_handle new_group(void) {
    thread_options defaults = setup(pick(SETUPS));
    thread_group_options options = THREAD_GROUP_OPTIONS_INIT;
    options.defaults = &defaults;
    options.max_threads = pick(2) * 6;
    options.max_helpers = 1 + pick(3);
    options.grace_ms = 600000;
    options.on_start = count_in;
    options.on_end = repay;
    thread_group_handle group;
    OK(thread_group_create(&group, &options));
    return group;
}

static void end_group(thread_group_handle group) {
    OK(thread_group_request_stop(group));
    OK(PERSIST(thread_group_shutdown(group, THREAD_FOREVER)));
    CHECK(LOAD(*due_in(group)) <= 0);
    for (size_t i = 0; i < COUNT(threads); i++) {
        thread_info info = THREAD_INFO_INIT;
        if (!ONE_OF(thread_get_info((task){LOAD(threads[i])}.handle, &info), ESRCH))
            CHECK(info.group != group || info.state == THREAD_STATE_ENDED);
    }
    OK(thread_group_release(group));
}

static void replace_group(void) {
    end_group(SWAP(ANY(groups), new_group()));
}

static int primary(void *code) {
    thread_options options = with_flags(THREAD_AUTO_RELEASE);
    OK(PERSIST(thread_create(NULL, &options, end_as_told, (void *)THREAD_EXITS)));
    return (int)(uintptr_t)code;
}

static void seldom(void) {
    int code;
    switch (pick(8)) {
    case 0:
        OK(thread_trim());
        break;
    case 1:
        OK(thread_dump(null_fd));
        break;
    case 2:
        OK(PERSIST(thread_run_main(&code, NULL, primary, (void *)7)));
        CHECK_EQ(code, 7);
        break;
    case 3:
        ONE_OF(PERSIST(thread_group_shutdown(LOAD(ANY(groups)), 0)), ESRCH, ETIMEDOUT, EBUSY);
        break;
    case 4:
    case 5:
        replace_group();
        break;
    default: {
        thread_stats now = stats();
        CHECK(now.stacks_live <= now.threads_live && now.helpers_live <= now.threads_live);
    }
    }
}

/* ---- The run ---- */

static void (*const operations[])(void) = {
    create,
    create,
    create,
    create,
    call,
    call,
    collect_any,
    poke,
    poke,
    attach,
    seldom,
    wait_briefly,
    wait_for_end,
    queue_callback,
    attach_a_pthread,
    poll_for_end,
    cancel_a_waiter,
    create_and_join,
};

static void *work(void *own_seed) {
    seed = (uintptr_t)own_seed;
    for (long left = atol(script_args[1]); left > 0; left--)
        ANY(operations)();
    return NULL;
}

static void *work_on_a_created_thread(void *own_seed) {
    thread_handle thread;
    OK(PERSIST(thread_create(&thread, NULL, work, own_seed)));
    return join(thread);
}

static void ignore(int signal_number) {
    (void)signal_number;
}

SCRIPT(stress) {
    OK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore}, NULL));
    CHECK((null_fd = open("/dev/null", O_WRONLY)) >= 0);
    thread_stats before = stats();
    for (size_t i = 0; i < COUNT(groups); i++)
        groups[i] = new_group();

    int count = atoi(script_args[0]);
    pthread_t workers[count];
    for (int i = 0; i < count; i++)
        OK(pthread_create(&workers[i], NULL, i % 2 ? work : work_on_a_created_thread,
                          (void *)(atol(script_args[2]) * 1000 + i)));
    for (int i = 0; i < count; i++)
        OK(pthread_join(workers[i], NULL));

    for (size_t i = 0; i < COUNT(threads); i++)
        collect((task){threads[i]});
    for (size_t i = 0; i < COUNT(calls); i++)
        collect((task){calls[i]});
    for (size_t i = 0; i < COUNT(groups); i++)
        end_group(groups[i]);
    OK(thread_group_shutdown(0, THREAD_FOREVER));
    CHECK_EQ(uncollected, 0);
    CHECK_EQ(owed, 0);
    await_counters(&before);
    thread_stats after = stats();
    CHECK(after.groups_live == 0 && after.calls_pending == 0 && after.helpers_live == 0);
}
