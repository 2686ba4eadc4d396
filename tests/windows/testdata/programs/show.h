/* The programs here are built unchanged for Windows and for Linux, and must print the same. */
#include <process.h>
#include <stdio.h>
#include <windows.h>

#define SHOW(expression) printf("%s = %lld\n", #expression, (long long)(expression))
#define SHOW_TEXT(expression) show_text(#expression, (const char *)(expression))

/* Also shows the last error, which is 12345 if the call left it alone. */
#define SHOW_ERROR(expression)                                                                     \
    do {                                                                                           \
        SetLastError(12345);                                                                       \
        long long value_ = (long long)(expression);                                                \
        printf("%s = %lld, error %u\n", #expression, value_, (unsigned)GetLastError());            \
    } while (0)

static inline void show_text(const char *expression, const char *text) {
    printf("%s = \"%s\"\n", expression, text ? text : "(null)");
}

static inline HANDLE start(LPTHREAD_START_ROUTINE function, void *arg) {
    return CreateThread(NULL, 0, function, arg, 0, NULL);
}

/* Waits for the thread, closes it and gives its exit code. */
static inline DWORD finish(HANDLE thread) {
    DWORD code = 0;
    if (WaitForSingleObject(thread, INFINITE) != WAIT_OBJECT_0 ||
        !GetExitCodeThread(thread, &code) || !CloseHandle(thread))
        printf("cannot finish a thread: error %u\n", (unsigned)GetLastError());
    return code;
}

static inline DWORD on_thread(LPTHREAD_START_ROUTINE function, void *arg) {
    return finish(start(function, arg));
}

static inline DWORD WINAPI wait_for(void *object) {
    return WaitForSingleObject(object, INFINITE);
}
