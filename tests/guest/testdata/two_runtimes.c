/* two_runtimes FIRST SECOND: loads this library and another Go one, in either order. */
#include <assert.h>
#include <dlfcn.h>
#include <threadshim.h>

#define FIND(function) ((__typeof__(function) *)dlsym(RTLD_DEFAULT, #function))

void otherCollects(void);
bool otherRecovers(void);

static void *return_arg(void *arg) {
    return arg;
}

static void *use_both(void *unused) {
    assert(FIND(thread_attach)(NULL) == 0);
    FIND(otherCollects)();
    assert(FIND(otherRecovers)());
    assert(FIND(thread_detach)() == 0);
    return unused;
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        assert(dlopen(argv[i], RTLD_NOW | RTLD_GLOBAL));
        for (int round = 0; FIND(thread_create) && round < 5; round++) {
            thread_handle thread;
            thread_fn fn = FIND(otherCollects) ? use_both : return_arg;
            assert(FIND(thread_create)(&thread, NULL, fn, NULL) == 0);
            assert(FIND(thread_join)(thread, NULL) == 0);
        }
    }
    use_both(NULL);
    return 0;
}
