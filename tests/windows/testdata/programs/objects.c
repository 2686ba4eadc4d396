/* Events, semaphores, mutexes, and waits for several. */
#include "show.h"

static HANDLE set[MAXIMUM_WAIT_OBJECTS + 1];

static void events(void) {
    HANDLE event;
    SHOW_ERROR((event = CreateEvent(NULL, FALSE, TRUE, NULL)) != NULL);
    SHOW(WaitForSingleObject(event, 0));
    SHOW(WaitForSingleObject(event, 0));
    SHOW(SetEvent(event) && SetEvent(event));
    SHOW(WaitForSingleObjectEx(event, 0, TRUE));
    SHOW_ERROR(WaitForSingleObject(event, 5));
    SHOW_ERROR(ReleaseMutex(event));
    SHOW_ERROR(ReleaseSemaphore(event, 1, NULL));
    SHOW_ERROR(ResumeThread(event));
    SHOW(CloseHandle(event));
    SHOW_ERROR(SetEvent(event));
    SHOW_ERROR(ResetEvent(NULL));
    SHOW_ERROR(CloseHandle(NULL));
    SHOW_ERROR(WaitForSingleObject((HANDLE)0x123450, 0));

    event = CreateEventW(NULL, TRUE, FALSE, NULL);
    HANDLE threads[] = {start(wait_for, event), start(wait_for, event), start(wait_for, event)};
    SHOW(WaitForMultipleObjects(3, threads, FALSE, 10));
    SetEvent(event);
    SHOW(WaitForMultipleObjects(3, threads, TRUE, INFINITE));
    SHOW(finish(threads[0]) + finish(threads[1]) + finish(threads[2]));

    HANDLE process = GetCurrentProcess(), copy;
    SHOW(DuplicateHandle(process, event, process, &copy, 0, FALSE,
                         DUPLICATE_SAME_ACCESS | DUPLICATE_CLOSE_SOURCE));
    SHOW(WaitForSingleObject(copy, 0));
    SHOW(ResetEvent(copy));
    SHOW(WaitForSingleObject(copy, 0));
    CloseHandle(copy);
}

static void semaphores(void) {
    SHOW_ERROR(CreateSemaphore(NULL, 2, 1, NULL) != NULL);
    SHOW_ERROR(CreateSemaphoreA(NULL, -1, 1, NULL) != NULL);
    SHOW_ERROR(CreateSemaphoreW(NULL, 0, 0, NULL) != NULL);
    LONG earlier = -1;
    HANDLE semaphore = CreateSemaphore(NULL, 1, 3, NULL);
    SHOW_ERROR(ReleaseSemaphore(semaphore, 3, &earlier));
    SHOW_ERROR(ReleaseSemaphore(semaphore, MAXLONG, &earlier));
    SHOW(earlier);
    SHOW(ReleaseSemaphore(semaphore, 2, &earlier) ? earlier : -1);
    for (int i = 0; i < 4; i++)
        SHOW(WaitForSingleObject(semaphore, 0));
    SHOW_ERROR(SetEvent(semaphore));
    CloseHandle(semaphore);
}

static DWORD WINAPI polls(void *object) {
    return WaitForSingleObject(object, 0);
}

static DWORD WINAPI releases(void *mutex) {
    return ReleaseMutex(mutex) ? 0 : GetLastError();
}

static DWORD WINAPI dies_owning(void *mutex) {
    wait_for(mutex);
    wait_for(mutex);
    SetEvent(set[0]);
    Sleep(10);
    return 0;
}

static void mutexes(void) {
    HANDLE mutex = CreateMutex(NULL, TRUE, NULL);
    SHOW(WaitForSingleObject(mutex, 0));
    SHOW(on_thread(polls, mutex));
    SHOW(on_thread(releases, mutex));
    SHOW(ReleaseMutex(mutex));
    SHOW(on_thread(polls, mutex));
    SHOW(ReleaseMutex(mutex));
    SHOW_ERROR(ReleaseMutex(mutex));
    SHOW(on_thread(polls, mutex));
    SHOW(WaitForSingleObject(mutex, 0));
    SHOW(WaitForSingleObject(mutex, 0));
    SHOW(ReleaseMutex(mutex) && ReleaseMutex(mutex));

    set[0] = CreateEventA(NULL, FALSE, FALSE, NULL);
    set[1] = mutex;
    HANDLE owner = start(dies_owning, mutex);
    wait_for(set[0]);
    SHOW(WaitForMultipleObjects(2, set, FALSE, INFINITE));
    SHOW(ReleaseMutex(mutex));
    SHOW_ERROR(ReleaseMutex(mutex));
    finish(owner);
    on_thread(polls, mutex);
    SetEvent(set[0]);
    SHOW(WaitForMultipleObjects(2, set, TRUE, 0));
    SHOW(CloseHandle(mutex) && CloseHandle(set[0]));
}

static DWORD WINAPI waits_for_three(void *arg) {
    UNREFERENCED_PARAMETER(arg);
    DWORD result = WaitForMultipleObjectsEx(3, set, TRUE, INFINITE, FALSE);
    return ReleaseMutex(set[2]) ? result : 999;
}

static void several(void) {
    for (int i = 0; i <= MAXIMUM_WAIT_OBJECTS; i++)
        set[i] = CreateEvent(NULL, FALSE, i == 7 || i == 63, NULL);
    SHOW_ERROR(WaitForMultipleObjects(0, set, FALSE, 0));
    SHOW_ERROR(WaitForMultipleObjects(65, set, FALSE, 0));
    SHOW(WaitForMultipleObjects(64, set, TRUE, 0));
    for (int i = 0; i < 3; i++)
        SHOW(WaitForMultipleObjects(64, set, FALSE, 0));
    HANDLE twice[] = {set[1], set[0], set[0]};
    SetEvent(set[0]);
    SHOW(WaitForMultipleObjects(3, twice, FALSE, 0));
    SetEvent(set[0]);
    CloseHandle(set[1]);
    SHOW_ERROR(WaitForMultipleObjects(2, set, FALSE, 0));
    for (int i = 2; i <= MAXIMUM_WAIT_OBJECTS; i++)
        CloseHandle(set[i]);

    /* A wait for all holds none of its objects while one is missing. */
    set[1] = CreateSemaphore(NULL, 1, 1, NULL);
    set[2] = CreateMutexW(NULL, TRUE, NULL);
    HANDLE waiter = start(waits_for_three, NULL);
    SHOW(WaitForSingleObject(waiter, 20));
    SHOW(WaitForMultipleObjects(2, set, TRUE, 0));
    SetEvent(set[0]);
    ReleaseMutex(set[2]);
    SHOW(WaitForSingleObject(waiter, 10));
    ReleaseSemaphore(set[1], 1, NULL);
    SHOW(finish(waiter));
    SHOW(WaitForMultipleObjects(3, set, FALSE, 0));
    SHOW(CloseHandle(set[0]) && CloseHandle(set[1]) && CloseHandle(set[2]));
}

int main(void) {
    events();
    semaphores();
    mutexes();
    several();
    return 0;
}
