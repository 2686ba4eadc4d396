/* The thread's locale, as libc's own functions see it. Needs de_DE.UTF-8. */
#include <ctype.h>
#include <locale.h>
#include <wctype.h>

#include "check.h"

#define GERMAN "de_DE.UTF-8"

static void *expect_c(void *arg) {
    char text[16];
    snprintf(text, sizeof text, "%.1f", 1.5);
    CHECK_TEXT(text, "1.5");
    CHECK(strtod("2,5", NULL) == 2.0);
    CHECK_EQ(towupper(L'ä'), L'ä');
    return arg;
}

static void *expect_german(void *arg) {
    char text[16];
    snprintf(text, sizeof text, "%.1f", 1.5);
    CHECK_TEXT(text, "1,5");
    CHECK(strtod("2,5", NULL) == 2.5);
    CHECK_EQ(towupper(L'ä'), L'Ä');
    return arg;
}

static void *expect_latin1_letters(void *arg) {
    CHECK_EQ(toupper(0xe4), arg ? 0xc4 : 0xe4);
    return arg;
}

CASE(libc_follows_the_locale_on_that_thread_alone) {
    CHECK_TEXT(crt_setlocale(LC_ALL, GERMAN), GERMAN);
    expect_german(NULL);
    join(start(NULL, expect_c, NULL));
    on_pthread(expect_c, NULL);
    CHECK_TEXT(setlocale(LC_ALL, NULL), "C");

    CHECK(crt_setlocale(LC_CTYPE, "de_DE.ISO-8859-1"));
    expect_latin1_letters("yes");
    join(start(NULL, expect_latin1_letters, NULL));
}

CASE(a_thread_starts_in_the_locale_of_its_options_or_the_global_one) {
    thread_options options = THREAD_OPTIONS_INIT;
    options.locale = GERMAN;
    join(start(&options, expect_german, NULL));
    expect_c(NULL);
    CHECK(setlocale(LC_ALL, GERMAN));
    join(start(NULL, expect_german, NULL));
    CHECK_TEXT(crt_setlocale(LC_ALL, NULL), GERMAN);
}

CASE(an_empty_name_means_the_environment) {
    setenv("LC_ALL", GERMAN, 1);
    CHECK_TEXT(crt_setlocale(LC_ALL, ""), GERMAN);
}

CASE(a_mixed_locale_has_a_name_that_restores_it) {
    CHECK_TEXT(crt_setlocale(LC_NUMERIC, GERMAN), GERMAN);
    CHECK_TEXT(crt_setlocale(LC_TIME, NULL), "C");
    char *mixed = strdup(crt_setlocale(LC_ALL, crt_setlocale(LC_ALL, NULL)));
    CHECK(crt_setlocale(LC_ALL, "C"));
    expect_c(NULL);
    CHECK_TEXT(crt_setlocale(LC_ALL, mixed), mixed);
    CHECK(strtod("2,5", NULL) == 2.5);
    CHECK_EQ(towupper(L'ä'), L'ä');
    free(mixed);
}

CASE(a_detach_gives_the_host_its_own_locale_back) {
    locale_t hosts = newlocale(LC_ALL_MASK, GERMAN, 0);
    uselocale(hosts);
    OK(thread_attach(NULL));
    CHECK(crt_setlocale(LC_ALL, "C"));
    expect_c(NULL);
    OK(thread_detach());
    CHECK(uselocale(0) == hosts);
    expect_german(NULL);
}

CASE(each_attach_puts_back_the_locale_that_it_found) {
    thread_options plain = THREAD_OPTIONS_INIT, german = THREAD_OPTIONS_INIT;
    plain.locale = "C";
    german.locale = GERMAN;
    CHECK(crt_setlocale(LC_ALL, GERMAN));
    OK(thread_attach(&plain));
    expect_c(NULL);
    OK(thread_attach(&german));
    expect_german(NULL);
    OK(thread_detach());
    expect_c(NULL);
    OK(thread_detach());
    expect_german(NULL);
}

#define LATIN1 "de_DE.ISO-8859-1"

CASE(names_are_taken_as_on_either_system) {
    const char *const names[][2] = {
        {"de_DE.utf8", GERMAN},
        {"de-DE", GERMAN},
        {"DE-de.UTF8", GERMAN},
        {"de_DE", GERMAN},
        {"de", GERMAN},
        {"DEU", GERMAN},
        {"german_germany", GERMAN},
        {"German_Germany.65001", GERMAN},
        {"German_Germany.1252", LATIN1},
        {"deu_deu.1250", GERMAN},
        {"German.ISO-8859-1", LATIN1},
        {".UTF-8", "C.UTF-8"},
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        CHECK_TEXT(crt_setlocale(LC_ALL, names[i][0]), names[i][1]);
    thread_options options = THREAD_OPTIONS_INIT;
    options.locale = "de-DE";
    join(start(&options, expect_german, NULL));
    CHECK(crt_setlocale(LC_ALL, "German") && strtod("2,5", NULL) == 2.5);
}

CASE(a_name_that_is_not_installed_is_named_and_changes_nothing) {
    char huge[5000] = "de_DE.";
    memset(huge + 6, 'x', sizeof huge - 7);
    const char *const names[] = {
        "German_Atlantis.1252", "tlh-US", "de_DE.KOI8-R", "German_", "_", "de_DE.,", huge};
    CHECK(crt_setlocale(LC_ALL, GERMAN));
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        CHECK(!crt_setlocale(LC_ALL, names[i]) && strstr(thread_last_error(), names[i]));
        expect_german(NULL);
    }
}

CASE(the_mode_decides_whose_locale_is_set) {
    CHECK_TEXT(crt_setlocale_by_mode(LC_ALL, "de-DE"), GERMAN);
    CHECK_EQ(crt_configthreadlocale(CRT_LOCALE_OWN), CRT_LOCALE_GLOBAL);
    CHECK(setlocale(LC_ALL, "C"));
    expect_german(NULL);
    CHECK_TEXT(crt_setlocale_by_mode(LC_TIME, "C"), "C");
    CHECK_EQ(crt_configthreadlocale(CRT_LOCALE_GLOBAL), CRT_LOCALE_OWN);
    expect_c(NULL);
    CHECK(crt_configthreadlocale(3) == -1 && errno == EINVAL);
    CHECK(crt_setlocale(LC_ALL, GERMAN));
    CHECK_EQ(crt_configthreadlocale(CRT_LOCALE_ASK), CRT_LOCALE_OWN);
    int point, negative;
    CHECK_TEXT(crt_ecvt(12.5, 3, &point, &negative), "125");
}
