#include "ts_thread.h"

void *ts_guarded_call(thread_fn fn, void *arg) {
    return fn(arg);
}
