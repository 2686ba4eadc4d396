/* A Windows program that counts primes on several threads. It builds unchanged on Linux:
 *
 *     cc -I include/threadshim/win32 examples/primes/primes.c -L build -lthreadshim */
#include <process.h>
#include <stdio.h>
#include <windows.h>

enum { THREADS = 4, LIMIT = 200000, CHUNK = 1000 };

static volatile LONG next_chunk;
static CRITICAL_SECTION lock;
static int count, largest;

static BOOL is_prime(int n) {
    for (int divisor = 2; divisor * divisor <= n; divisor++)
        if (n % divisor == 0)
            return FALSE;
    return n > 1;
}

static unsigned __stdcall search(void *unused) {
    UNREFERENCED_PARAMETER(unused);
    for (LONG first; (first = InterlockedExchangeAdd(&next_chunk, CHUNK)) < LIMIT;)
        for (int n = first; n < first + CHUNK; n++)
            if (is_prime(n)) {
                EnterCriticalSection(&lock);
                count++;
                largest = max(largest, n);
                LeaveCriticalSection(&lock);
            }
    return 0;
}

int main(void) {
    HANDLE threads[THREADS];
    InitializeCriticalSection(&lock);
    for (int i = 0; i < THREADS; i++)
        if (!(threads[i] = (HANDLE)_beginthreadex(NULL, 0, search, NULL, 0, NULL))) {
            perror("_beginthreadex");
            return 1;
        }
    WaitForMultipleObjects(THREADS, threads, TRUE, INFINITE);
    for (int i = 0; i < THREADS; i++)
        CloseHandle(threads[i]);
    DeleteCriticalSection(&lock);
    printf("%d primes below %d; the largest is %d\n", count, LIMIT, largest);
    return 0;
}
