/* Membership: roles, defaults, caps, hooks and nested attaches. */
#include <locale.h>
#include <sys/mman.h>

#include "common.h"

static thread_group_handle current_group(void) {
    return info_of(thread_self()).group;
}

static void *own_group(void *unused) {
    (void)unused;
    return PTR(current_group());
}

static void *childs_group(void *unused) {
    return join(start(NULL, own_group, unused));
}

CASE(new_threads_and_calls_join_their_creators_current_group) {
    thread_group_handle outer = plain_group(), inner = plain_group();
    thread_group_handle default_group = (intptr_t)childs_group(NULL);
    CHECK(default_group && default_group != outer && default_group != inner);
    CHECK_EQ(join(start_in(outer, 0, childs_group, NULL)), outer);
    OK(attach_to(outer, 0));
    OK(attach_to(inner, 0));
    OK(thread_attach(NULL));
    CHECK_EQ(childs_group(NULL), inner);
    OK(thread_detach());
    CHECK_EQ(end_call(begin_call(0, childs_group, NULL)), inner);
    OK(thread_detach());
    CHECK_EQ(childs_group(NULL), outer);
    OK(thread_detach());
    CHECK_EQ(childs_group(NULL), default_group);
    REFUSED(thread_group_release(default_group), EINVAL, "default group");
    end_group(inner);
    end_group(outer);
}

static void check_self(uint32_t role, uint32_t ground, const char *in_dump) {
    thread_info info = info_of(thread_self());
    CHECK_EQ(info.role, role);
    CHECK_EQ(info.flags & (THREAD_FOREGROUND | THREAD_BACKGROUND), ground);
    char dump[8192] = "";
    int file = memfd_create("dump", 0);
    OK(thread_dump(file));
    CHECK(pread(file, dump, sizeof dump - 1, 0) > 0 && strstr(dump, in_dump));
    close(file);
}

static void *as_secondary(void *unused) {
    check_self(THREAD_ROLE_SECONDARY, THREAD_FOREGROUND, "secondary");
    OK(thread_set_background(thread_self(), true));
    check_self(THREAD_ROLE_SECONDARY, THREAD_BACKGROUND, "secondary");
    return unused;
}

static void *as_helper(void *unused) {
    check_self(THREAD_ROLE_HELPER, THREAD_BACKGROUND, "helper");
    return join(start(NULL, as_secondary, unused)); /* background is not handed down */
}

static void *as_attached(void *unused) {
    OK(thread_attach(NULL));
    check_self(THREAD_ROLE_ATTACHED, THREAD_BACKGROUND, "attached");
    OK(thread_set_background(thread_self(), false));
    check_self(THREAD_ROLE_ATTACHED, THREAD_FOREGROUND, "attached");
    return unused;
}

static int as_primary(void *unused) {
    check_self(THREAD_ROLE_PRIMARY, THREAD_FOREGROUND, "primary");
    return (int)(intptr_t)end_call(begin_call(0, as_helper, unused));
}

CASE(each_role_shows_in_info_and_dumps) {
    thread_stats before = stats();
    int code;
    OK(thread_run_main(&code, NULL, as_primary, NULL));
    on_pthread(as_attached, NULL);
    OK(attach_to(0, THREAD_FOREGROUND));
    check_self(THREAD_ROLE_MAIN, THREAD_FOREGROUND, "main");
    OK(thread_detach());
    await_counters(&before);
}

static void *has_defaults(void *stack_size) {
    thread_info info = info_of(thread_self());
    CHECK_EQ(info.stack_size, (intptr_t)stack_size);
    CHECK_EQ(info.guard_size, 256 << 10);
    CHECK(info.flags & THREAD_MEASURE_STACK);
    CHECK_TEXT(crt_setlocale(LC_ALL, NULL), "C.UTF-8");
    note(info.name);
    return PTR(info.flags & THREAD_BACKGROUND);
}

CASE(a_groups_defaults_are_copied_and_fill_what_a_thread_leaves_zero) {
    char name[] = "member", locale[] = "C.UTF-8";
    thread_options defaults = with_flags(THREAD_MEASURE_STACK | THREAD_BACKGROUND);
    defaults.name = name;
    defaults.locale = locale;
    defaults.stack_size = 512 << 10;
    defaults.guard_size = 256 << 10;
    thread_group_options options = group_options();
    options.defaults = &defaults;
    thread_group_handle group = make_group(&options);
    name[0] = locale[0] = '?';

    CHECK(join(start_in(group, 0, has_defaults, PTR(512 << 10))));
    CHECK(end_call(begin_call(group, has_defaults, PTR(512 << 10))));
    thread_options own = in_group(group, THREAD_FOREGROUND);
    own.name = "own";
    own.stack_size = 1 << 20;
    CHECK(!join(start(&own, has_defaults, PTR(1 << 20))));
    CHECK_TEXT(take_notes(), "member thread-pool own");

    OK(attach_to(group, 0));
    CHECK_TEXT(crt_setlocale(LC_ALL, NULL), "C.UTF-8");
    OK(thread_detach());
    CHECK_EQ(MB_CUR_MAX, 1);
    end_group(group);
}

static void *attach_is_refused(void *group) {
    REFUSED(attach_to((intptr_t)group, 0), EAGAIN, "cap of 2");
    CHECK_EQ(thread_self(), 0);
    return NULL;
}

CASE(the_cap_counts_each_thread_once_and_no_helper) {
    thread_group_options options = group_options();
    options.max_threads = 2;
    thread_group_handle group = make_group(&options);
    thread_handle first = start_in(group, 0, sleep_until_stopped, NULL), refused;
    OK(attach_to(group, 0));
    OK(attach_to(group, 0));
    REFUSED(thread_create(&refused, NULL, return_arg, NULL), EAGAIN, "cap of 2");
    on_pthread(attach_is_refused, PTR(group));
    end_call(begin_call(group, return_arg, NULL));
    OK(thread_request_stop(first));
    OK(thread_wait(first, THREAD_FOREVER)); /* its place is free although its handle is held */
    join(start(NULL, return_arg, NULL));
    join(first);
    OK(thread_detach());
    OK(thread_detach());
    end_group(group);
}

static __thread thread_handle started_as;

static void on_start(void *context) {
    CHECK(thread_self());
    started_as = thread_self();
    char word[16];
    snprintf(word, sizeof word, "+%s", (char *)context);
    note(word);
}

static void on_end(void *context) {
    CHECK_EQ(thread_self(), started_as);
    char word[16];
    snprintf(word, sizeof word, "-%s", (char *)context);
    note(word);
}

static thread_group_handle hooked_group(char *name) {
    thread_group_options options = group_options();
    options.on_start = on_start;
    options.on_end = on_end;
    options.context = name;
    return make_group(&options);
}

static void *attach_and_exit(void *group) {
    OK(attach_to((intptr_t)group, 0));
    OK(thread_at_exit(note, "at-exit"));
    thread_exit(NULL);
}

CASE(start_and_end_hooks_run_on_the_thread_itself_once_for_each_group) {
    thread_group_handle a = hooked_group("a"), b = hooked_group("b");
    join(start_in(a, 0, note_and_return, "body"));
    CHECK_TEXT(take_notes(), "+a body -a");
    CHECK_EQ(thread_join(start_in(a, 0, fail_with, "no"), NULL), EOWNERDEAD);
    CHECK_TEXT(take_notes(), "+a -a");
    on_pthread(attach_and_exit, PTR(a));
    CHECK_TEXT(take_notes(), "+a at-exit -a");
    join(start_in(a, 0, attach_and_exit, PTR(b)));
    CHECK_TEXT(take_notes(), "+a +b -b at-exit -a");

    OK(attach_to(a, 0));
    OK(attach_to(b, 0));
    OK(attach_to(a, 0));
    for (int i = 0; i < 3; i++) {
        note("detach");
        OK(thread_detach());
    }
    CHECK_TEXT(take_notes(), "+a +b detach detach -b detach -a");

    end_call(begin_call(a, note_and_return, "call"));
    OK(thread_group_at_exit(a, note, "hook"));
    end_group(a);
    CHECK_TEXT(take_notes(), "+a call -a hook");
    OK(thread_finalize(b, note, "finalizer"));
    OK(thread_group_at_exit(b, note, "hook"));
    end_group(b);
    CHECK_TEXT(take_notes(), "+b finalizer -b hook");
}

CASE(a_hook_that_fails_fails_its_thread) {
    for (int at_start = 0; at_start < 2; at_start++) {
        thread_group_options options = group_options();
        *(at_start ? &options.on_start : &options.on_end) = hook_fails;
        options.context = "the hook broke";
        thread_group_handle group = make_group(&options);
        thread_handle thread = start_in(group, 0, note_and_return, "body");
        REFUSED(thread_join(thread, NULL), EOWNERDEAD, "the hook broke");
        CHECK_TEXT(take_notes(), at_start ? "" : "body");
        end_group(group);
    }
}

static void *use_own_group_later(void *at) {
    wait_at(at);
    CHECK_EQ(childs_group(NULL), current_group());
    return NULL;
}

CASE(a_released_group_lasts_while_it_has_threads) {
    thread_stats before = stats();
    thread_group_handle group = hooked_group("g");
    OK(thread_group_at_exit(group, note, "never"));
    gate at;
    gate_init(&at);
    thread_handle thread = start_in(group, 0, use_own_group_later, &at);
    OK(thread_group_release(group));
    REFUSED(thread_group_release(group), ESRCH, "stale");
    REFUSED(attach_to(group, 0), ESRCH, "stale");
    CHECK_EQ(stats().groups_live, before.groups_live + 1);
    sem_post(&at.opened);
    join(thread);
    CHECK_EQ(stats().groups_live, before.groups_live);
    CHECK_TEXT(take_notes(), "+g +g -g -g");
}

static void refuse_options(thread_group_options options, int code, const char *words) {
    thread_group_handle group = 1;
    REFUSED(thread_group_create(&group, &options), code, words);
    CHECK_EQ(group, 0);
}

#define GROUP_WITH(...) ((thread_group_options){.size = sizeof(thread_group_options), __VA_ARGS__})
#define DEFAULTS_WITH(...)                                                                         \
    GROUP_WITH(.defaults = &(thread_options){.size = sizeof(thread_options), __VA_ARGS__})

CASE(bad_groups_are_refused) {
    thread_stats before = stats();
    char long_name[257] = "";
    memset(long_name, 'x', 256);
    REFUSED(thread_group_create(NULL, NULL), EINVAL, "handle is NULL");
    refuse_options((thread_group_options){0}, EINVAL, "size is 0");
    refuse_options(GROUP_WITH(.flags = 6), EINVAL, "flags 0x6");
    refuse_options(GROUP_WITH(.name = long_name), EINVAL, "255 bytes");
    refuse_options(GROUP_WITH(.grace_ms = -2), EINVAL, "negative");
    refuse_options(GROUP_WITH(.grace_ms = INT64_MIN), EINVAL, "negative");
    refuse_options(GROUP_WITH(.defaults = &(thread_options){0}), EINVAL, "size is 0");
    refuse_options(DEFAULTS_WITH(.flags = THREAD_SUSPENDED), EINVAL, "cannot be defaults");
    refuse_options(DEFAULTS_WITH(.flags = THREAD_AUTO_RELEASE), EINVAL, "cannot be defaults");
    refuse_options(DEFAULTS_WITH(.group = 1), EINVAL, "cannot be defaults");
    refuse_options(DEFAULTS_WITH(.locale = "xx_XX"), EINVAL, "xx_XX");
    refuse_options(DEFAULTS_WITH(.stack_size = SIZE_MAX), EINVAL, "64 GiB");
    CHECK_EQ(stats().groups_live, before.groups_live);

    thread_handle thread = start(NULL, return_arg, NULL);
    REFUSED(thread_group_request_stop(thread), ESRCH, "names a thread");
    REFUSED(thread_group_shutdown(thread, 0), ESRCH, "names a thread");
    REFUSED(thread_group_release(thread), ESRCH, "names a thread");
    REFUSED(thread_group_at_exit(thread, do_nothing, NULL), ESRCH, "names a thread");
    REFUSED(thread_request_exit(thread, 1), ESRCH, "names a thread");
    join(thread);
    REFUSED(thread_set_background(thread, true), ESRCH, "stale");
    REFUSED(thread_group_release(0), EINVAL, "0 is not");
    REFUSED(thread_group_shutdown(0, -2), EINVAL, "negative");
    REFUSED(thread_group_at_exit(0, NULL, NULL), EINVAL, "hook is NULL");
}

CASE(extreme_and_older_options_are_accepted) {
    const thread_group_options accepted[] = {
        {.size = 8, .grace_ms = -5}, /* which lies beyond its size */
        GROUP_WITH(.grace_ms = THREAD_FOREVER),
        GROUP_WITH(.grace_ms = INT64_MAX, .max_threads = UINT32_MAX, .max_helpers = UINT32_MAX)};
    for (size_t i = 0; i < sizeof accepted / sizeof *accepted; i++) {
        thread_group_handle group = make_group(&accepted[i]);
        if (i > 0)
            end_call(begin_call(group, childs_group, NULL));
        OK(thread_group_shutdown(group, INT64_MAX));
        OK(thread_group_release(group));
    }
    end_group(make_group(NULL));
}
