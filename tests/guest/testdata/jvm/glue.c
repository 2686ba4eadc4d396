/* The native methods of Host.java. */
#include <assert.h>
#include <jni.h>
#include <threadshim.h>

static JavaVM *vm;

static jint work(JNIEnv *env) {
    jclass host = (*env)->FindClass(env, "Host");
    jint caught =
        (*env)->CallStaticIntMethod(env, host, (*env)->GetStaticMethodID(env, host, "work", "()I"));
    assert(!(*env)->ExceptionCheck(env));
    return caught;
}

static void leave_jvm(void *unused) {
    (void)unused;
    assert((*vm)->DetachCurrentThread(vm) == JNI_OK);
}

static void *work_in_jvm(void *unused) {
    JNIEnv *env;
    assert((*vm)->AttachCurrentThread(vm, (void **)&env, NULL) == JNI_OK);
    assert(thread_at_exit(leave_jvm, unused) == 0);
    return (void *)(intptr_t)work(env);
}

/* The JVM put guard pages of its own at the end of this stack's last thread. */
static void *touch_whole_stack(void *unused) {
    thread_info info = THREAD_INFO_INIT;
    assert(thread_get_info(thread_self(), &info) == 0);
    for (volatile char *at = info.stack_low; at < (char *)&info - 8192; at += 4096)
        *at = 1;
    return unused;
}

static void *run(thread_fn fn, size_t stack_size) {
    thread_options options = THREAD_OPTIONS_INIT;
    options.stack_size = stack_size;
    thread_handle thread;
    void *result;
    assert(thread_create(&thread, &options, fn, NULL) == 0 && thread_join(thread, &result) == 0);
    return result;
}

JNIEXPORT jint JNICALL Java_Host_workOnCreatedThread(JNIEnv *env, jclass host, jlong stack_size) {
    (void)host;
    assert((*env)->GetJavaVM(env, &vm) == JNI_OK);
    void *caught = run(work_in_jvm, (size_t)stack_size);
    run(touch_whole_stack, (size_t)stack_size);
    return (jint)(intptr_t)caught;
}

JNIEXPORT jint JNICALL Java_Host_workAttached(JNIEnv *env, jclass host) {
    (void)host;
    assert(thread_attach(NULL) == 0);
    jint caught = work(env);
    assert(thread_detach() == 0);
    return caught;
}
