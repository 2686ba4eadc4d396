/* The C side of lanes; ts_lane.h tells the idea. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "_cgo_export.h"
#include "ts_lane.h"
#include "ts_step.h"

ts_lane ts_lanes[2 * TS_LANES];
ts_counters ts_counts;

void ts_count_up(ts_gauge *gauge) {
    __atomic_add_fetch(&gauge->total, 1, __ATOMIC_RELAXED);
    uint64_t live = __atomic_add_fetch(&gauge->live, 1, __ATOMIC_RELAXED);
    uint64_t peak = __atomic_load_n(&gauge->peak, __ATOMIC_RELAXED);
    while (peak < live && !__atomic_compare_exchange_n(&gauge->peak, &peak, live, true,
                                                       __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

static void count_live(bool with_stack, int change) {
    __atomic_add_fetch(&ts_counts.threads.live, change, __ATOMIC_RELAXED);
    if (with_stack)
        __atomic_add_fetch(&ts_counts.stacks.live, change, __ATOMIC_RELAXED);
}

static thread_handle next_handle(void) {
    return __atomic_add_fetch(&ts_counts.last_handle, 1, __ATOMIC_RELAXED);
}

static thread_handle own_handle(void) {
    return ts_local.self ? ts_local.self->handle : 0;
}

static uint64_t word_of(thread_handle handle, unsigned phase) {
    return handle << TS_LANE_HANDLE_SHIFT | phase;
}

static bool change(ts_lane *lane, uint64_t from, uint64_t to) {
    return __atomic_compare_exchange_n(&lane->word, &from, to, false, __ATOMIC_SEQ_CST,
                                       __ATOMIC_RELAXED);
}

/* The thread may finish at any moment, and only ever sets that bit. */
static bool advance(ts_lane *lane, uint64_t from, uint64_t to) {
    return change(lane, from, to) || change(lane, from | TS_LANE_FINISHED, to | TS_LANE_FINISHED);
}

/* The caller's lane among `lanes`, if it may use one. It must be able to go on in Go. */
static ts_lane *own_lane(ts_lane *lanes) {
    bool allowed = ts_local.lane && !(ts_local.self && ts_local.self->off_lanes) && ts_can_enter();
    return allowed ? &lanes[ts_local.lane - 1] : NULL;
}

/* The options if they ask for no more than sizes and a name, else NULL. */
static const thread_options *plain(const thread_options *o) {
    static const thread_options defaults = THREAD_OPTIONS_INIT;
    if (!o)
        return &defaults;
    bool more = o->size != sizeof *o || o->flags || o->locale || o->group || o->allocator;
    size_t room = sizeof ts_lanes->model.name;
    return more || (o->name && strnlen(o->name, room) == room) ? NULL : o;
}

/* Ends TS_LANE_FILLING: with the thread in the lane, or else with nothing, for NULL or if Go has
 * shut it. */
static bool move_in(ts_lane *lane, ts_thread *thread, unsigned phase, uintptr_t origin) {
    if (thread) {
        thread->lane = lane;
        lane->origin = origin;
        lane->born = ts_now();
    }
    lane->thread = thread;
    ts_checkers_publish();
    if (!change(lane, TS_LANE_FILLING, thread ? word_of(thread->handle, phase) : TS_LANE_OPEN)) {
        __atomic_store_n(&lane->word, TS_LANE_SHUT, __ATOMIC_RELEASE);
        return false;
    }
    if (thread)
        ts_count_up(&ts_counts.threads);
    return thread;
}

/* Opens the lane again, unless Go has shut it. Whoever finds it open finds the counters settled. */
static bool move_out(ts_lane *lane, uint64_t word, bool with_stack) {
    count_live(with_stack, -1);
    bool out = change(lane, word, TS_LANE_OPEN);
    if (!out)
        count_live(with_stack, 1);
    return out;
}

/* As for a start from Go, no handler may run on the thread before its trampoline has. */
static int spawn(ts_thread *thread, size_t mend_size, int protection) {
    if (mprotect((void *)thread->stack_low, mend_size, protection) != 0)
        return errno;
    uint64_t mask = thread->signal_mask = ts_mask_signals(SIG_BLOCK, TS_HOST_SIGNALS);
    int code = ts_spawn(thread);
    ts_checkers_publish();
    ts_mask_signals(SIG_SETMASK, mask);
    return code;
}

static void free_created(ts_thread *thread) {
    if (thread && thread->state)
        ts_state_free(thread->state);
    ts_thread_free(thread);
}

static ts_thread *prepare(const ts_lane *lane, const thread_options *o, thread_fn fn, void *arg) {
    bool fits = o->stack_size == lane->stack_size && o->guard_size == lane->guard_size &&
                (o->stack_size || ts_default_stack_size() == lane->default_stack_size);
    ts_thread *thread = fits ? ts_thread_new() : NULL;
    if (!thread)
        return NULL;
    memcpy(thread, &lane->model, offsetof(ts_thread, name));
    if (!(thread->state = ts_state_new(0))) {
        free_created(thread);
        return NULL;
    }
    if (o->name)
        strcpy(thread->name, o->name);
    thread->handle = next_handle();
    thread->fn = (uintptr_t)fn;
    thread->arg = (uintptr_t)arg;
    return thread;
}

int ts_lane_create(thread_handle *out, const thread_options *options, thread_fn fn, void *arg,
                   uintptr_t origin) {
    ts_lane *lane = own_lane(ts_lanes);
    if (!lane || !out || !fn || !(options = plain(options)) ||
        !change(lane, TS_LANE_OPEN, TS_LANE_FILLING))
        return TS_NO_LANE;
    ts_checkers_observe();
    int saved_errno = errno, status = TS_NO_LANE;
    ts_thread *thread = prepare(lane, options, fn, arg);
    size_t mend_size = lane->mend_size;
    int protection = lane->protection;
    lane->creator = own_handle();
    if (move_in(lane, thread, TS_LANE_SPAWNING, origin)) {
        ts_count_up(&ts_counts.stacks);
        __atomic_add_fetch(&ts_counts.lane_starts, 1, __ATOMIC_RELAXED);
        thread_handle handle = *out = thread->handle;
        status = spawn(thread, mend_size, protection);
        if (status ||
            !advance(lane, word_of(handle, TS_LANE_SPAWNING), word_of(handle, TS_LANE_RUNNING)))
            status = TS_GO(tsGoLaneSpawned, handle, status, out);
    } else {
        free_created(thread);
    }
    errno = saved_errno;
    return status;
}

bool ts_lane_finish(const ts_thread *self) {
    if (!self->lane)
        return false;
    uint64_t word;
    do {
        word = __atomic_load_n(&self->lane->word, __ATOMIC_RELAXED);
        if (word >> TS_LANE_HANDLE_SHIFT != self->handle)
            return false;
    } while (!change(self->lane, word, word | TS_LANE_FINISHED));
    return true;
}

static void abandon_join(void *handle) {
    TS_GO(tsGoLaneJoined, *(thread_handle *)handle, false, true, NULL);
}

static __attribute__((noinline)) bool join_or_abandon(ts_thread *thread, thread_handle handle) {
    volatile bool dead;
    pthread_cleanup_push(abandon_join, &handle);
    dead = ts_join(thread);
    pthread_cleanup_pop(0);
    return dead;
}

int ts_lane_join(thread_handle handle, void **result) {
    ts_lane *lane = own_lane(ts_lanes);
    uint64_t running = word_of(handle, TS_LANE_RUNNING), joining = word_of(handle, TS_LANE_JOINING);
    if (!lane || running >> TS_LANE_HANDLE_SHIFT != handle ||
        (__atomic_load_n(&lane->word, __ATOMIC_ACQUIRE) & ~TS_LANE_FINISHED) != running)
        return TS_NO_LANE;
    /* Handles are never reused, so these are right if the word is still the same after them. */
    ts_thread *thread = __atomic_load_n(&lane->thread, __ATOMIC_ACQUIRE);
    thread_handle creator = __atomic_load_n(&lane->creator, __ATOMIC_ACQUIRE);
    if (creator != own_handle() || !advance(lane, running, joining))
        return TS_NO_LANE;
    int saved_errno = errno, status = 0;
    bool dead = join_or_abandon(thread, handle);
    bool usual =
        dead && thread->outcome != THREAD_OUTCOME_CANCELLED && !thread->overflow.reserve_open;
    if (usual && move_out(lane, joining | TS_LANE_FINISHED, true)) {
        if (result)
            *result = (void *)thread->result;
        free_created(thread);
    } else {
        status = TS_GO(tsGoLaneJoined, handle, dead, false, (GoUintptr *)result);
    }
    errno = saved_errno;
    return status;
}

int ts_lane_attach(const thread_options *options, uintptr_t origin) {
    ts_lane *lane = ts_local.self ? NULL : own_lane(ts_lanes + TS_LANES);
    if (!lane || !(options = plain(options)) || options->stack_size || options->guard_size ||
        !change(lane, TS_LANE_OPEN, TS_LANE_FILLING))
        return TS_NO_LANE;
    ts_checkers_observe();
    int saved_errno = errno;
    const char *name = options->name;
    ts_thread *self = ts_adopt(next_handle(), name, name ? strlen(name) : 0);
    if (self)
        self->scopes = 1;
    bool in = move_in(lane, self, TS_LANE_RUNNING, origin);
    if (self && !in)
        ts_disown();
    errno = saved_errno;
    return in ? 0 : TS_NO_LANE;
}

int ts_lane_detach(void) {
    ts_thread *self = ts_local.self;
    if (!self || !self->attached || !self->lane || self->endings || self->failed || ts_forked)
        return TS_NO_LANE;
    uint64_t word = word_of(self->handle, TS_LANE_RUNNING);
    if (__atomic_load_n(&self->lane->word, __ATOMIC_RELAXED) != word ||
        !move_out(self->lane, word, false))
        return TS_NO_LANE;
    int saved_errno = errno;
    ts_disown();
    errno = saved_errno;
    return 0;
}
