/* The per-thread C runtime, apart from what needs a locale to be installed. */
#include <float.h>
#include <locale.h>
#include <math.h>

#include "check.h"

static pthread_barrier_t in_step;

static void *tokenize_in_step(void *arg) {
    char text[32], want[16];
    int n = (int)(intptr_t)arg;
    CHECK(crt_strtok(NULL, " ") == NULL);
    CHECK(crt_errno() == &errno);
    *crt_errno() = n;
    snprintf(text, sizeof text, " a%d,,b%d c%d,", n, n, n);
    for (int i = 0; i < 3; i++) {
        snprintf(want, sizeof want, "%c%d", 'a' + i, n);
        CHECK_TEXT(crt_strtok(i ? NULL : text, ", "), want);
        pthread_barrier_wait(&in_step);
    }
    CHECK(crt_strtok(NULL, ", ") == NULL && crt_strtok(NULL, ", ") == NULL);
    CHECK(crt_strtok(text, NULL) == NULL);
    CHECK_EQ(errno, n);
    return NULL;
}

CASE(strtok_and_errno_belong_to_the_thread) {
    pthread_barrier_init(&in_step, NULL, 3);
    thread_handle a = start(NULL, tokenize_in_step, (void *)1);
    thread_handle b = start(NULL, tokenize_in_step, (void *)2);
    on_pthread(tokenize_in_step, (void *)3);
    join(a);
    join(b);
}

static void *check_sequence(void *arg) {
    const int microsoft[] = {41, 18467, 6334, 26500, 19169};
    for (int i = 0; i < 10; i++) {
        if (i == 5)
            crt_srand(1);
        CHECK_EQ(crt_rand(), microsoft[i % 5]);
    }
    return arg;
}

static void *seed_and_start_others(void *arg) {
    crt_srand(0);
    join(start(NULL, check_sequence, NULL));
    on_pthread(check_sequence, NULL);
    CHECK_EQ(crt_rand(), 38);
    return arg;
}

CASE(every_thread_starts_microsofts_sequence_afresh) {
    on_pthread(seed_and_start_others, NULL);
}

static void *count_states(void *arg) {
    uint64_t before = stats().states_live;
    OK(thread_attach(NULL));
    CHECK_EQ(stats().states_live, before + 1);
    CHECK_EQ(crt_rand(), 41);
    OK(thread_detach());
    CHECK_EQ(stats().states_live, before);

    CHECK_EQ(crt_rand(), 41);
    CHECK_EQ(stats().states_live, before + 1);
    OK(thread_attach(NULL));
    CHECK_EQ(crt_rand(), 18467);
    OK(thread_detach());
    CHECK_EQ(stats().states_live, before);
    return arg;
}

CASE(an_attach_makes_or_takes_over_the_state_and_a_detach_frees_it) {
    on_pthread(count_states, NULL);
}

static pthread_key_t insistent;

static void use_state_again(void *arg) {
    CHECK(crt_rand() <= CRT_RAND_MAX);
    OK(pthread_setspecific(insistent, arg));
}

static void *set_insistent(void *arg) {
    crt_rand();
    OK(pthread_setspecific(insistent, &insistent));
    return arg;
}

static void insistent_round(void) {
    on_pthread(set_insistent, NULL);
    join(start(NULL, set_insistent, NULL));
}

CASE(state_that_is_used_in_every_round_of_destructors_is_freed) {
    OK(pthread_key_create(&insistent, use_state_again));
    check_no_leak(insistent_round);
}

static void *refuse_locales(void *arg) {
    CHECK_TEXT(crt_setlocale(LC_ALL, "C.UTF-8"), "C.UTF-8");
    errno = EDOM;
    CHECK(!crt_setlocale(LC_CTYPE, "xx_NOWHERE") && strstr(thread_last_error(), "xx_NOWHERE"));
    CHECK(!crt_setlocale(99, "C") && strstr(thread_last_error(), "99 is not a locale category"));
    CHECK(!crt_setlocale(-1, NULL));
    CHECK_EQ(errno, EDOM);
    CHECK_TEXT(crt_setlocale(LC_ALL, NULL), "C.UTF-8");
    return arg;
}

static void refused_locale_round(void) {
    on_pthread(refuse_locales, NULL);
}

CASE(an_unknown_locale_changes_nothing) {
    check_no_leak(refused_locale_round);
}

static void *use_every_buffer(void *others) {
    wchar_t wide[] = L"1 2";
    unsigned char multibyte[] = "m n";
    time_t when = others ? 0 : 1000000000;
    int point, negative;
    CHECK_EQ(*crt_error_code(), 0);
    CHECK(!crt_wcstok(NULL, L" ", NULL) && !crt_mbstok(NULL, multibyte));
    CHECK(crt_setlocale(LC_CTYPE, "C.UTF-8"));
    CHECK_EQ(crt_mbrlen("\xc3", 1, NULL), (size_t)-2);
    CHECK_EQ(crt_mbrtowc(NULL, "\xe2\x82", 2, NULL), (size_t)-2);
    CHECK(crt_wcstok(wide, L" ", NULL) && crt_mbstok(multibyte, (const unsigned char *)" "));
    char *message = crt_strerror(others ? 9999 : EDOM), *name = crt_tmpnam(NULL);
    char *date = crt_asctime(crt_gmtime(&when)),
         *digits = crt_fcvt((double)when, 1, &point, &negative);
    *crt_error_code() = others ? 5 : 6;
    if (!others)
        return NULL;

    char first_name[L_tmpnam];
    strcpy(first_name, name);
    on_pthread(use_every_buffer, NULL);
    join(start(NULL, use_every_buffer, NULL));
    wchar_t euro;
    CHECK(crt_mbrtowc(&euro, "\xac", 1, NULL) == 1 && euro == 0x20ac);
    CHECK_EQ(crt_mbrlen("\xa4", 1, NULL), 1);
    CHECK_EQ(*crt_wcstok(NULL, L" ", NULL), '2');
    CHECK_EQ(*crt_mbstok(NULL, (const unsigned char *)" "), 'n');
    CHECK_TEXT(message, "Unknown error 9999");
    CHECK_TEXT(date, "Thu Jan  1 00:00:00 1970\n");
    CHECK_TEXT(digits, "0");
    CHECK_TEXT(name, first_name);
    CHECK(access(name, F_OK) != 0 && strcmp(crt_tmpnam(first_name), name) != 0);
    CHECK_EQ(*crt_error_code(), 5);
    return NULL;
}

static void buffers_round(void) {
    on_pthread(use_every_buffer, "and start others");
}

CASE(every_buffer_belongs_to_the_thread_and_is_freed_with_it) {
    check_no_leak(buffers_round);
}

CASE(each_call_starts_with_fresh_buffers) {
    thread_group_options options = THREAD_GROUP_OPTIONS_INIT;
    options.max_helpers = 1;
    thread_group_handle group;
    OK(thread_group_create(&group, &options));
    for (int i = 0; i < 2; i++) {
        thread_call_handle call;
        OK(thread_call_begin(&call, group, use_every_buffer, NULL));
        OK(thread_call_end(call, NULL));
    }
    OK(thread_group_shutdown(group, THREAD_FOREVER));
    OK(thread_group_release(group));
}

static void *convert_multibyte_text(void *arg) {
    CHECK(crt_setlocale(LC_CTYPE, ".UTF8"));
    /* The delimiter shares its first byte with one letter, and its last with another. */
    unsigned char text[] = "ä\xffö¤äü", delimiter[] = "ä";
    CHECK_TEXT((char *)crt_mbstok(text, delimiter), "\xffö¤");
    CHECK_TEXT((char *)crt_mbstok(NULL, delimiter), "ü");
    CHECK(!crt_mbstok(NULL, delimiter) && !crt_mbstok(text, NULL));

    wchar_t wide, words[] = L"a b", *position;
    char bytes[16];
    CHECK(crt_wcstok(words, L" ", &position) == words && position == words + 2);
    CHECK(crt_mblen("\xc3", 1) == -1 && errno == EILSEQ);
    CHECK(crt_mbtowc(&wide, "ä", 2) == 2 && wide == 0xe4);
    CHECK(crt_mbtowc(NULL, NULL, 0) == 0 && crt_wctomb(NULL, 0) == 0);
    CHECK(crt_wctomb(bytes, 0xe4) == 2 && crt_wcrtomb(bytes + 2, 0x20ac, NULL) == 3);
    OK(memcmp(bytes, "ä€", 5));
    return arg;
}

CASE(multibyte_text_goes_by_whole_characters) {
    on_pthread(convert_multibyte_text, NULL);
}

static void *convert_times(void *arg) {
    time_t when = 0, far = (time_t)1 << 40;
    OK(setenv("TZ", "UTC-2", 1));
    struct tm *calendar = crt_localtime(&when);
    OK(setenv("TZ", "UTC-5", 1));
    CHECK_TEXT(crt_ctime(&when), "Thu Jan  1 05:00:00 1970\n");
    CHECK_EQ(calendar->tm_hour, 2);
    CHECK(!crt_gmtime(NULL) && !crt_localtime(NULL) && !crt_asctime(NULL) && !crt_ctime(NULL));
    CHECK_EQ(errno, EINVAL);
    CHECK(!crt_ctime(&far) && errno == EOVERFLOW);
    return arg;
}

CASE(times_follow_the_zone_and_refuse_bad_input) {
    on_pthread(convert_times, NULL);
}

static void *convert_numbers(void *arg) {
    int point, negative;
    unsigned short seed[3] = {5};
    for (int i = 0; i < 300; i++) { /* with 17 digits, a double reads back exactly */
        double value = ldexp(erand48(seed), (int)(nrand48(seed) % 2000) - 1000);
        char text[64], *digits = crt_ecvt(-value, 17, &point, &negative);
        snprintf(text, sizeof text, "0.%se%d", digits, point);
        CHECK(strtod(text, NULL) == value && negative);
    }
    CHECK_EQ(strlen(crt_fcvt(DBL_MAX, INT32_MAX, &point, &negative)), 348);
    CHECK_EQ(point, 309);
    CHECK_TEXT(crt_fcvt(DBL_TRUE_MIN, 325, &point, &negative), "49");
    CHECK_TEXT(crt_fcvt(0.001, INT32_MIN, &point, &negative), "");
    CHECK_TEXT(crt_ecvt(0.125, 2, &point, &negative), "13");
    CHECK_TEXT(crt_ecvt(INFINITY, 2, &point, &negative), "inf");
    CHECK_TEXT(crt_fcvt(NAN, 2, &point, &negative), "nan");
    CHECK(!crt_ecvt(1, 1, NULL, &negative) && errno == EINVAL);
    return arg;
}

CASE(digits_are_exact_and_stay_in_their_buffer) {
    on_pthread(convert_numbers, NULL);
}
