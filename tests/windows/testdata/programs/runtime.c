/* The C runtime's plain names belong to the thread. Another thread uses each in between. */
#include <errno.h>
#include <mbstring.h>
#include <tchar.h>
#include <time.h>

#include "show.h"

static DWORD WINAPI meddles(void *arg) {
    char narrow[] = "x y", multibyte[] = "x y";
    time_t when = 2000000000;
    int point, negative;
    SHOW(errno);
    SHOW_TEXT(strtok(NULL, " "));
    for (int i = 0; i < 3; i++)
        SHOW(rand());
    srand(99);
    strtok(narrow, " ");
    _mbstok((unsigned char *)multibyte, (const unsigned char *)" ");
    errno = EDOM;
    return strerror(EINVAL) && asctime(gmtime(&when)) && _ecvt(9.75, 3, &point, &negative) &&
           strcmp(tmpnam(NULL), arg) != 0;
}

#define SHOW_DIGITS(convert, value, count)                                                         \
    do {                                                                                           \
        int point, negative;                                                                       \
        const char *digits = convert(value, count, &point, &negative);                             \
        printf(#convert "(" #value ", " #count ") = \"%s\" %d %d\n", digits, point, !!negative);   \
    } while (0)

int _tmain(void) {
    TCHAR narrow[] = _T(",a,,b c");
    char multibyte[] = "m n";
    time_t when = 951782400;
    int point, negative;
    SHOW(RAND_MAX);
    srand(7);
    SHOW(rand());
    SHOW_TEXT(_tcstok(narrow, _T(", ")));
    SHOW_TEXT(_mbstok((unsigned char *)multibyte, (const unsigned char *)" "));
    char *message = strerror(ENOENT), *digits = _ecvt(1.25, 3, &point, &negative);
    struct tm *calendar = gmtime(&when);
    char *date = asctime(calendar), *name = tmpnam(NULL);
    errno = ERANGE;

    DWORD meddled = on_thread(meddles, name);
    SHOW(errno == ERANGE);
    SHOW(meddled);
    SHOW(rand());
    for (int i = 0; i < 3; i++)
        SHOW_TEXT(strtok(NULL, ", "));
    SHOW_TEXT(_mbstok(NULL, (const unsigned char *)" "));
    SHOW_TEXT(message);
    SHOW_TEXT(digits);
    SHOW_TEXT(date);
    SHOW(calendar->tm_yday);
    SHOW(localtime(&when) == calendar);
    SHOW(ctime(&when) == date);
    SHOW(_fcvt(1, 1, &point, &negative) == digits);

    SHOW_DIGITS(_ecvt, 3.1415926535, 5);
    SHOW_DIGITS(_ecvt, -0.00123, 2);
    SHOW_DIGITS(_ecvt, 999.96, 4);
    SHOW_DIGITS(_ecvt, 0.0, 3);
    SHOW_DIGITS(_ecvt, 1e20, 25);
    SHOW_DIGITS(_ecvt, 0.3, 0);
    SHOW_DIGITS(_fcvt, 3.1415926535, 7);
    SHOW_DIGITS(_fcvt, -999.996, 2);
    SHOW_DIGITS(_fcvt, 0.00123, 4);
    SHOW_DIGITS(_fcvt, 2.5, 0);
    SHOW_DIGITS(_fcvt, 0.6, 0);
    SHOW_DIGITS(_fcvt, 0.0001, 2);
    SHOW_DIGITS(_fcvt, 0.0, 2);
    SHOW_DIGITS(_fcvt, 1234.5, -2);
    return 0;
}
