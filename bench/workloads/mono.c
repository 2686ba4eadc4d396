/* Embedded Mono. A thread is a pthread that is attached while its task runs, and calls go through
 * BeginInvoke in Calls.cs. */
#include <mono/jit/jit.h>
#include <mono/metadata/assembly.h>
#include <mono/metadata/mono-config.h>
#include <mono/metadata/threads.h>

#include "bench.h"

static MonoDomain *domain;

static const char *version(void) {
    return strtok(mono_get_runtime_build_info(), " ");
}

static void setup(void) {
    mono_config_parse(NULL);
    CHECK((domain = mono_jit_init("bench")));
}

static MonoThread *attach(void) {
    MonoThread *thread = mono_thread_attach(domain);
    CHECK(thread);
    return thread;
}

static void *run_attached(void *task) {
    MonoThread *thread = attach();
    run_task(task);
    mono_thread_detach(thread);
    return NULL;
}

static uintptr_t start(struct task *task) {
    return start_pthread(run_attached, task);
}

static void call_all(struct task *tasks, int count) {
    static MonoMethod *method;
    if (!method) {
        mono_add_internal_call("Calls::Run", run_task);
        MonoAssembly *assembly = mono_domain_assembly_open(domain, PROGRAMS "/Calls.dll");
        CHECK(assembly);
        MonoClass *calls = mono_class_from_name(mono_assembly_get_image(assembly), "", "Calls");
        CHECK(calls && (method = mono_class_get_method_from_name(calls, "CallAll", 3)));
    }
    int size = sizeof *tasks;
    MonoObject *exception = NULL;
    mono_runtime_invoke(method, NULL, (void *[]){&tasks, &size, &count}, &exception);
    CHECK(!exception);
}

static void attach_and_detach(void) {
    mono_thread_detach(attach());
}

const struct peer peer = {
    .version = version,
    .setup = setup,
    .start = start,
    .join = join_pthread,
    .call_all = call_all,
    .attach_and_detach = attach_and_detach,
};
