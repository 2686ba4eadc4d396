/* An embedded JVM. A thread is a pthread that is attached while its task runs, and calls go to the
 * ExecutorService in Calls.java. */
#include <jni.h>

#include "bench.h"

static JavaVM *vm;
static JNIEnv *main_env;

static void setup(void) {
    JavaVMOption option = {.optionString = "-Djava.class.path=" PROGRAMS};
    JavaVMInitArgs arguments = {.version = JNI_VERSION_1_8, .nOptions = 1, .options = &option};
    CHECK(JNI_CreateJavaVM(&vm, (void **)&main_env, &arguments) == JNI_OK);
}

static jclass find_calls(JNIEnv *env) {
    jclass calls = (*env)->FindClass(env, "Calls");
    CHECK(calls);
    return calls;
}

static const char *version(void) {
    JNIEnv *env = main_env;
    jclass calls = find_calls(env);
    jmethodID method = (*env)->GetStaticMethodID(env, calls, "version", "()Ljava/lang/String;");
    CHECK(method);
    return (*env)->GetStringUTFChars(env, (*env)->CallStaticObjectMethod(env, calls, method), NULL);
}

static void attach(void) {
    void *env;
    CHECK((*vm)->AttachCurrentThread(vm, &env, NULL) == JNI_OK);
}

static void detach(void) {
    CHECK((*vm)->DetachCurrentThread(vm) == JNI_OK);
}

static void *run_attached(void *task) {
    attach();
    run_task(task);
    detach();
    return NULL;
}

static uintptr_t start(struct task *task) {
    return start_pthread(run_attached, task);
}

static void run_call(JNIEnv *env, jclass calls, jlong task) {
    (void)env, (void)calls;
    run_task((void *)task);
}

static void call_all(struct task *tasks, int count) {
    static jclass calls;
    static jmethodID method;
    JNIEnv *env = main_env;
    if (!calls) {
        calls = find_calls(env);
        JNINativeMethod run = {"run", "(J)V", run_call};
        CHECK((*env)->RegisterNatives(env, calls, &run, 1) == JNI_OK);
        CHECK((method = (*env)->GetStaticMethodID(env, calls, "callAll", "(JII)V")));
    }
    (*env)->CallStaticVoidMethod(env, calls, method, (jlong)tasks, (jint)sizeof *tasks, count);
    CHECK(!(*env)->ExceptionCheck(env));
}

static void attach_and_detach(void) {
    attach();
    detach();
}

const struct peer peer = {
    .version = version,
    .setup = setup,
    .start = start,
    .join = join_pthread,
    .call_all = call_all,
    .calls_to_compile = 5000000,
    .attach_and_detach = attach_and_detach,
};
