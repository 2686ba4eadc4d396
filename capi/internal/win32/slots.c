/* Tls* and Fls*. They are C because reading a slot is as common as reading a variable. */
#include <errno.h>
#include <sys/queue.h>

#include "win32.h"

enum kind { TLS, FLS, KINDS };
enum { TLS_SLOTS = 1088, FLS_SLOTS = 4080 };
static const DWORD capacity[KINDS] = {TLS_SLOTS, FLS_SLOTS};

/* One thread's values. It reads and writes them without the lock, which it takes to move them. */
struct ts_win32_slots {
    LIST_ENTRY(ts_win32_slots) link;
    void **values[KINDS];
    DWORD count[KINDS];
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, ts_win32_slots) threads;
static enum __attribute__((packed)) { FREE, TAKEN, BEING_FREED } states[KINDS][FLS_SLOTS];
static PFLS_CALLBACK_FUNCTION callbacks[FLS_SLOTS];

static void lock(void) {
    pthread_mutex_lock(&mutex);
}

static void unlock(void) {
    pthread_mutex_unlock(&mutex);
}

__attribute__((constructor(101))) static void keep_lock_usable_after_fork(void) {
    pthread_atfork(lock, unlock, unlock);
}

static void *take_value(struct ts_win32_slots *slots, enum kind kind, DWORD index) {
    return index < slots->count[kind]
               ? __atomic_exchange_n(&slots->values[kind][index], NULL, __ATOMIC_ACQUIRE)
               : NULL;
}

static void clear_everywhere(enum kind kind, DWORD index) {
    struct ts_win32_slots *slots;
    LIST_FOREACH(slots, &threads, link) {
        take_value(slots, kind, index);
    }
}

/* Hands the value to its callback, if it has both. Lets go of the lock meanwhile. */
static bool call_back(struct ts_win32_slots *slots, DWORD index) {
    PFLS_CALLBACK_FUNCTION callback = callbacks[index];
    void *value = callback ? take_value(slots, FLS, index) : NULL;
    if (!value)
        return false;
    unlock();
    callback(value);
    lock();
    return true;
}

static DWORD allocate(enum kind kind, PFLS_CALLBACK_FUNCTION callback) {
    lock();
    DWORD index = kind == FLS; /* Windows never gives out FLS index 0 */
    while (index < capacity[kind] && states[kind][index] != FREE)
        index++;
    if (index < capacity[kind]) {
        states[kind][index] = TAKEN;
        clear_everywhere(kind, index);
        if (kind == FLS)
            callbacks[index] = callback;
    } else {
        ts_win32_fail(ERROR_NO_MORE_ITEMS);
        index = TLS_OUT_OF_INDEXES;
    }
    unlock();
    return index;
}

static BOOL release(enum kind kind, DWORD index) {
    lock();
    bool taken = index < capacity[kind] && states[kind][index] == TAKEN;
    if (taken && kind == FLS) {
        states[kind][index] = BEING_FREED;
        /* After a callback the list may be another, so the walk starts over. */
        for (struct ts_win32_slots *slots = LIST_FIRST(&threads); slots;)
            slots = call_back(slots, index) ? LIST_FIRST(&threads) : LIST_NEXT(slots, link);
        callbacks[index] = NULL;
    }
    if (taken) {
        clear_everywhere(kind, index);
        states[kind][index] = FREE;
    }
    unlock();
    return taken || ts_win32_fail(ERROR_INVALID_PARAMETER);
}

static inline void *get(enum kind kind, DWORD index) {
    struct ts_win32_slots *slots = ts_win32_local.slots;
    ts_state_get()->error_code = index < capacity[kind] ? ERROR_SUCCESS : ERROR_INVALID_PARAMETER;
    return slots && index < slots->count[kind]
               ? __atomic_load_n(&slots->values[kind][index], __ATOMIC_RELAXED)
               : NULL;
}

static bool grow(enum kind kind, DWORD index) {
    struct ts_win32_slots *slots = ts_win32_local.slots;
    if (!slots) {
        if (!ts_win32_arm() || !(slots = ts_win32_local.slots = calloc(1, sizeof *slots)))
            return false;
        LIST_INSERT_HEAD(&threads, slots, link);
    }
    DWORD count = min(2 * index + 8, capacity[kind]);
    void **values = realloc(slots->values[kind], count * sizeof *values);
    if (!values)
        return false;
    slots->values[kind] = values;
    while (slots->count[kind] < count)
        values[slots->count[kind]++] = NULL;
    return true;
}

static BOOL set(enum kind kind, DWORD index, void *value) {
    if (index >= capacity[kind])
        return ts_win32_fail(ERROR_INVALID_PARAMETER);
    if (!ts_win32_local.slots || index >= ts_win32_local.slots->count[kind]) {
        if (!value)
            return TRUE;
        int saved_errno = errno;
        lock();
        bool grown = grow(kind, index);
        unlock();
        errno = saved_errno;
        if (!grown)
            return ts_win32_fail(ERROR_NOT_ENOUGH_MEMORY);
    }
    __atomic_store_n(&ts_win32_local.slots->values[kind][index], value, __ATOMIC_RELEASE);
    return TRUE;
}

void ts_win32_run_slot_callbacks(void) {
    struct ts_win32_slots *slots = ts_win32_local.slots;
    if (!slots)
        return;
    lock();
    for (DWORD index = 0; index < slots->count[FLS]; index++)
        call_back(slots, index);
    unlock();
}

void ts_win32_free_slots(void) {
    struct ts_win32_slots *slots = ts_win32_local.slots;
    if (!slots)
        return;
    ts_win32_local.slots = NULL;
    lock();
    LIST_REMOVE(slots, link);
    unlock();
    free(slots->values[TLS]);
    free(slots->values[FLS]);
    free(slots);
}

/* exit runs no key destructors, and a leak checker would count what its caller holds. */
__attribute__((destructor(101))) static void at_process_end(void) {
    ts_win32_free_slots();
}

DWORD TlsAlloc(void) {
    return allocate(TLS, NULL);
}

BOOL TlsFree(DWORD index) {
    return release(TLS, index);
}

LPVOID TlsGetValue(DWORD index) {
    return get(TLS, index);
}

BOOL TlsSetValue(DWORD index, LPVOID value) {
    return set(TLS, index, value);
}

DWORD FlsAlloc(PFLS_CALLBACK_FUNCTION callback) {
    return allocate(FLS, callback);
}

BOOL FlsFree(DWORD index) {
    return release(FLS, index);
}

PVOID FlsGetValue(DWORD index) {
    return get(FLS, index);
}

BOOL FlsSetValue(DWORD index, PVOID value) {
    return set(FLS, index, value);
}
