/** Host GLUE: Java runs on the library's threads, and the JVM's own use of SIGSEGV goes on. */
public class Host {
    /** Calls work() on a new thread, attached to the JVM, and returns its result. */
    static native int workOnCreatedThread(long stackSize);

    /** Calls work() on this thread, attached to the library, and returns its result. */
    static native int workAttached();

    static int length(int[] array) {
        return array.length;
    }

    static int recurse(int depth) {
        return recurse(depth + 1) + 1;
    }

    /** Returns how many of its three faults became exceptions. */
    static int work() {
        int caught = 0;
        int[] array = new int[1];
        for (int i = 0; i < 20000; i++) { // compiled code finds a null by the fault
            length(array);
        }
        try {
            length(null);
        } catch (NullPointerException e) {
            caught++;
        }
        try {
            recurse(0);
        } catch (StackOverflowError e) {
            caught++;
        }
        try {
            array[0] = 1 / array[0];
        } catch (ArithmeticException e) {
            caught++;
        }
        System.gc();
        return caught;
    }

    public static void main(String[] args) throws InterruptedException {
        System.load(args[0]);
        System.out.println("loaded " + work());
        for (int i = 0; i < 2; i++) {
            System.out.println("created " + workOnCreatedThread(512 * 1024));
        }
        System.out.println("main " + work());
        Thread thread = new Thread(() -> System.out.println("attached " + workAttached()));
        thread.start();
        thread.join();
    }
}
