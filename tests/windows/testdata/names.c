/* Uses every plain name that the Windows headers redirect. It is C and C++. */
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <wchar.h>

#ifdef THREADSHIM_NO_CRT_REDIRECT
typedef char rand_max_is_libcs[RAND_MAX == 2147483647 ? 1 : -1];
#else
typedef char rand_max_is_microsofts[RAND_MAX == 32767 ? 1 : -1];
#endif

int use(char *text, wchar_t *wide, time_t *when, int *number);
int use(char *text, wchar_t *wide, time_t *when, int *number) {
    srand(1);
    return rand() && strtok(text, " ") && wcstok(wide, L" ", &wide) && strerror(1) &&
           setlocale(LC_ALL, "") && asctime(gmtime(when)) && localtime(when) && ctime(when) &&
           ecvt(1, 1, number, number + 1) && fcvt(1, 1, number, number + 1) && tmpnam(text) &&
           mblen(text, 1) && mbrlen(text, 1, NULL) && mbtowc(wide, text, 1) &&
           mbrtowc(wide, text, 1, NULL) && wctomb(text, 1) && wcrtomb(text, 1, NULL);
}
