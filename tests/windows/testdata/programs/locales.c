/* setlocale is global until a thread asks for its own. */
#include <locale.h>

#include "show.h"

static DWORD WINAPI point(void *arg) {
    UNREFERENCED_PARAMETER(arg);
    return strtod("2,5", NULL) == 2.5 ? ',' : '.';
}

static void show_points(const char *when) {
    printf("%s: here %c, on a new thread %c\n", when, (char)point(NULL),
           (char)on_thread(point, NULL));
}

static DWORD WINAPI mode(void *arg) {
    UNREFERENCED_PARAMETER(arg);
    return _configthreadlocale(0);
}

int main(void) {
    SHOW_TEXT(setlocale(LC_ALL, NULL));
    SHOW(_configthreadlocale(0));
    SHOW(setlocale(LC_ALL, "German") != NULL);
    show_points("global German");
    SHOW(_configthreadlocale(_ENABLE_PER_THREAD_LOCALE));
    SHOW(_configthreadlocale(0));
    SHOW(on_thread(mode, NULL));
    show_points("a copy of it");
    SHOW_TEXT(setlocale(LC_ALL, "C"));
    show_points("own C");
    SHOW(_configthreadlocale(_DISABLE_PER_THREAD_LOCALE));
    SHOW(_configthreadlocale(7));
    SHOW_TEXT(setlocale(LC_ALL, "C"));
    show_points("global C");

    _configthreadlocale(_ENABLE_PER_THREAD_LOCALE);
    const char *names[] = {"de-DE", "German_Germany.1252", "german_germany",
                           "deu",   "de_DE.UTF-8",         "Klingon"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        setlocale(LC_ALL, "C");
        SHOW(setlocale(LC_NUMERIC, names[i]) != NULL);
        show_points(names[i]);
    }
    SHOW(setlocale(LC_ALL, "German_Germany.1252") != NULL);
    SHOW(toupper(0xe4));
    wchar_t wide;
    char narrow[16];
    SHOW(mbtowc(&wide, "\xe4", 1) == 1 ? wide : 0);
    SHOW(mblen("\xe4", 1));
    SHOW(wctomb(narrow, 0xf6) == 1 ? (unsigned char)*narrow : 0);
    return 0;
}
