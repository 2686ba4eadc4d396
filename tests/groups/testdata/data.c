/* User data and at-exit callbacks. tests/hosts/endings.cpp runs them on every way of ending. */
#include "common.h"

static const char key = 0, other_key = 0, third_key = 0;

static void *sees_no_data(void *unused) {
    CHECK(!thread_get_data(&key));
    return unused;
}

static void *keep_data(void *unused) {
    OK(thread_at_exit(note, "first"));
    OK(thread_set_data(&key, "replaced", note));
    OK(thread_set_data(&key, "value", note));
    OK(thread_set_data(&other_key, "removed", note));
    OK(thread_set_data(&other_key, NULL, note));
    OK(thread_set_data(&third_key, "plain", NULL));
    OK(thread_at_exit(note, "last"));
    CHECK_TEXT(thread_get_data(&key), "value");
    CHECK_TEXT(thread_get_data(&third_key), "plain");
    CHECK(!thread_get_data(&other_key) && !thread_get_data(NULL));
    return join(start(NULL, sees_no_data, unused));
}

CASE(data_and_callbacks_are_the_threads_own_and_end_latest_first) {
    join(start(NULL, keep_data, NULL));
    CHECK_TEXT(take_notes(), "last value first");

    OK(thread_attach(NULL));
    OK(thread_attach(NULL));
    keep_data(NULL);
    OK(thread_detach());
    CHECK_TEXT(take_notes(), "");
    OK(thread_detach());
    CHECK_TEXT(take_notes(), "last value first");
    sees_no_data(NULL);
}

static void (*callback)(void *);

static void *end_through_callback(void *attach) {
    if (attach)
        OK(thread_attach(NULL));
    OK(thread_at_exit(note, "after"));
    OK(thread_at_exit(callback, "callback"));
    return PTR(1);
}

static void set_again(void *value) {
    note(thread_set_data(&key, value, set_again) == 0 ? "set" : "refused");
}

CASE(a_destructor_that_always_sets_its_value_again_does_not_hang_its_thread) {
    callback = set_again;
    join(start(NULL, end_through_callback, NULL));
    CHECK_TEXT(take_notes(), "set set set refused after");
    on_pthread(end_through_callback, "attach");
    CHECK_TEXT(take_notes(), "set set set refused after");
}

CASE(a_callback_that_ends_its_thread_spares_the_others) {
    callback = hook_fails;
    REFUSED(thread_join(start(NULL, end_through_callback, NULL), NULL), EOWNERDEAD, "callback");
    callback = pthread_exit;
    CHECK_EQ(join(start(NULL, end_through_callback, NULL)), 1);
    CHECK_TEXT(take_notes(), "after after");
}

static void detach_in_callback(void *word) {
    OK(thread_detach());
    note(word);
}

static void attach_in_callback(void *word) {
    thread_options options = THREAD_OPTIONS_INIT;
    options.locale = "C.UTF-8";
    OK(thread_attach(&options));
    note(word);
}

static void change_scopes_in_callbacks(void) {
    callback = detach_in_callback;
    on_pthread(end_through_callback, "attach");
    CHECK_TEXT(take_notes(), "after callback");
    callback = attach_in_callback;
    join(start(NULL, end_through_callback, NULL));
    on_pthread(end_through_callback, "attach");
    CHECK_TEXT(take_notes(), "callback after callback after");
}

CASE(a_callback_may_attach_or_detach) {
    check_no_leak(change_scopes_in_callbacks);
}

static pthread_key_t late_key;

static void add_too_late(void *word) {
    REFUSED(thread_at_exit(note, word), EINVAL, "already run");
    note("refused");
}

static void *use_late_key(void *word) {
    return PTR(pthread_setspecific(late_key, word));
}

CASE(callbacks_and_data_that_could_never_end_are_refused) {
    REFUSED(thread_at_exit(note, "x"), EINVAL, "neither created nor attached");
    REFUSED(thread_set_data(&key, "x", note), EINVAL, "neither created nor attached");
    REFUSED(thread_at_exit(NULL, NULL), EINVAL, "callback is NULL");
    REFUSED(thread_set_data(NULL, "x", NULL), EINVAL, "key is NULL");
    OK(pthread_key_create(&late_key, add_too_late));
    join(start(NULL, use_late_key, "x"));
    CHECK_TEXT(take_notes(), "refused");
    OK(pthread_key_delete(late_key));
}
