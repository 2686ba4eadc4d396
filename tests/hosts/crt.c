/* The per-thread C runtime, apart from what needs a locale to be installed. */
#include <locale.h>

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
