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
