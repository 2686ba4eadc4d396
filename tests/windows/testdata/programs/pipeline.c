/* An image codec's thread layer: stages that pass rows round a ring on semaphores, with an event to
 * stop them and one that says a picture is complete. */
#include "show.h"

enum { STAGES = 3, RING = 4, WIDTH = 64, HEIGHT = 200, PICTURES = 3 };

static BYTE ring[RING][WIDTH];
static HANDLE rows_for[STAGES], stop, picture_done, may_go_on;
static DWORD checksum;

static void decode(BYTE *row) {
    for (int x = 0; x < WIDTH; x++)
        row[x] = (BYTE)rand();
}

static void unfilter(BYTE *row) {
    for (int x = 1; x < WIDTH; x++)
        row[x] += row[x - 1];
}

static void emit(BYTE *row) {
    static int rows;
    for (int x = 0; x < WIDTH; x++)
        checksum = checksum * 33 ^ row[x];
    if (++rows % HEIGHT == 0) {
        SetEvent(picture_done);
        HANDLE either[] = {stop, may_go_on};
        WaitForMultipleObjects(2, either, FALSE, INFINITE);
    }
}

static DWORD WINAPI stage(void *arg) {
    static void (*const work[STAGES])(BYTE *) = {decode, unfilter, emit};
    UINT_PTR self = (UINT_PTR)arg;
    HANDLE either[] = {stop, rows_for[self]};
    DWORD rows = 0;
    while (WaitForMultipleObjects(2, either, FALSE, INFINITE) == WAIT_OBJECT_0 + 1) {
        work[self](ring[rows++ % RING]);
        ReleaseSemaphore(rows_for[(self + 1) % STAGES], 1, NULL);
    }
    return rows;
}

int main(void) {
    HANDLE threads[STAGES];
    stop = CreateEvent(NULL, TRUE, FALSE, NULL);
    picture_done = CreateEvent(NULL, FALSE, FALSE, NULL);
    may_go_on = CreateEvent(NULL, FALSE, FALSE, NULL);
    for (int i = 0; i < STAGES; i++)
        rows_for[i] = CreateSemaphore(NULL, i == 0 ? RING : 0, RING, NULL);
    for (UINT_PTR i = 0; i < STAGES; i++)
        threads[i] = start(stage, (void *)i);
    for (int i = 1; i <= PICTURES; i++) {
        wait_for(picture_done);
        SHOW(checksum);
        SetEvent(i < PICTURES ? may_go_on : stop);
    }
    SHOW(WaitForMultipleObjects(STAGES, threads, TRUE, INFINITE));
    SHOW(finish(threads[STAGES - 1]));
    return 0;
}
