/* A compressor's thread layer: a pool with a bounded queue, on a critical section and condition
 * variables. The jobs run-length encode blocks, which are then collected in order. */
#include "show.h"

enum { WORKERS = 4, QUEUE = 3, BLOCKS = 400, BLOCK = 2048 };

typedef struct job {
    unsigned seed;
    size_t packed;
    BOOL done;
} job;

static struct {
    CRITICAL_SECTION lock;
    CONDITION_VARIABLE has_work, has_room, finished;
    job *queue[QUEUE];
    size_t taken, given;
    BOOL closing;
} pool;

static size_t pack(unsigned seed) {
    size_t packed = 0;
    srand(seed);
    for (int i = 0, last = -1; i < BLOCK; i++) {
        int byte = rand() * 3 / (RAND_MAX + 1);
        packed += byte != last ? 2 : 0;
        last = byte;
    }
    return packed;
}

static unsigned __stdcall works(void *arg) {
    UNREFERENCED_PARAMETER(arg);
    unsigned count = 0;
    for (EnterCriticalSection(&pool.lock);; count++) {
        while (pool.taken == pool.given && !pool.closing)
            SleepConditionVariableCS(&pool.has_work, &pool.lock, INFINITE);
        if (pool.taken == pool.given)
            break;
        job *next = pool.queue[pool.taken++ % QUEUE];
        LeaveCriticalSection(&pool.lock);
        WakeConditionVariable(&pool.has_room);
        next->packed = pack(next->seed);
        EnterCriticalSection(&pool.lock);
        next->done = TRUE;
        WakeAllConditionVariable(&pool.finished);
    }
    LeaveCriticalSection(&pool.lock);
    return count;
}

static void submit(job *next) {
    EnterCriticalSection(&pool.lock);
    while (pool.given - pool.taken == QUEUE)
        SleepConditionVariableCS(&pool.has_room, &pool.lock, INFINITE);
    pool.queue[pool.given++ % QUEUE] = next;
    WakeConditionVariable(&pool.has_work);
    LeaveCriticalSection(&pool.lock);
}

int main(void) {
    static job jobs[BLOCKS];
    HANDLE workers[WORKERS];
    InitializeCriticalSection(&pool.lock);
    InitializeConditionVariable(&pool.has_work);
    InitializeConditionVariable(&pool.has_room);
    InitializeConditionVariable(&pool.finished);
    for (int i = 0; i < WORKERS; i++)
        workers[i] = (HANDLE)_beginthreadex(NULL, 0, works, NULL, 0, NULL);
    for (int i = 0; i < BLOCKS; i++) {
        jobs[i].seed = i;
        submit(&jobs[i]);
    }

    DWORD checksum = 0, done = 0;
    EnterCriticalSection(&pool.lock);
    for (int i = 0; i < BLOCKS; i++) {
        while (!jobs[i].done)
            SleepConditionVariableCS(&pool.finished, &pool.lock, INFINITE);
        checksum = checksum * 31 + (DWORD)jobs[i].packed;
    }
    pool.closing = TRUE;
    LeaveCriticalSection(&pool.lock);
    WakeAllConditionVariable(&pool.has_work);
    for (int i = 0; i < WORKERS; i++)
        done += finish(workers[i]);
    DeleteCriticalSection(&pool.lock);
    SHOW(done);
    SHOW(checksum);
    return 0;
}
