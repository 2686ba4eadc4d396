using System;
using System.Runtime.CompilerServices;

// The C# half of mono.c.
static class Calls {
    [MethodImpl(MethodImplOptions.InternalCall)]
    static extern void Run(IntPtr task);

    static void CallAll(IntPtr tasks, int size, int count) {
        Action<IntPtr> run = Run;
        var calls = new IAsyncResult[count];
        for (int i = 0; i < count; i++) {
            calls[i] = run.BeginInvoke(tasks + i * size, null, null);
        }
        foreach (var call in calls) {
            run.EndInvoke(call);
        }
    }
}
