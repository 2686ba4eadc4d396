import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** The Java half of jni.c. */
final class Calls {
    private static final ExecutorService POOL = Executors.newWorkStealingPool();

    private static native void run(long task);

    static String version() {
        return System.getProperty("java.version");
    }

    static void callAll(long tasks, int size, int count) throws Exception {
        Future<?>[] calls = new Future<?>[count];
        for (int i = 0; i < count; i++) {
            long task = tasks + (long) i * size;
            calls[i] = POOL.submit(() -> run(task));
        }
        for (Future<?> call : calls) {
            call.get();
        }
    }
}
