// The exit rules as Mono has them. Each public method is the twin of the rule of that name in rules.c.
using System;
using System.Runtime.InteropServices;
using System.Threading;

static class Rules {
    static readonly ManualResetEventSlim returned = new ManualResetEventSlim();
    static bool failureIsFatal;
    static readonly SemaphoreSlim ready = new SemaphoreSlim(0);

    static int Main(string[] args) {
        failureIsFatal = args.Length > 1;
        AtExit(() => Say("hook"));
        Say("main");
        int code = ((Func<int>)Delegate.CreateDelegate(typeof(Func<int>), typeof(Rules), args[0]))();
        returned.Set();
        return code;
    }

    static void Say(string what) => Console.WriteLine(what);
    static void AtExit(Action hook) => AppDomain.CurrentDomain.ProcessExit += (sender, e) => hook();
    static void Hang() => Thread.Sleep(Timeout.Infinite);

    static Thread Spawn(ThreadStart body, bool background = false) {
        var thread = new Thread(body);
        if (background)
            thread.IsBackground = true;
        thread.Start();
        return thread;
    }

    static void SayLate(string what) {
        returned.Wait();
        Thread.Sleep(50); // time for an exit that would not wait
        Say(what);
    }

    class Finalized {
        readonly Action action;
        Finalized(Action action) { this.action = action; }
        ~Finalized() { action(); }

        // The collector scans stacks conservatively, so the object is made on one that goes away.
        public static void Drop(Action action) => Spawn(() => new Finalized(action)).Join();

        public static void Run(Action action) {
            bool ran = false;
            Drop(() => { ran = true; action(); });
            while (!Volatile.Read(ref ran)) {
                GC.Collect();
                GC.WaitForPendingFinalizers();
            }
        }
    }

    public static int PrimaryReturns() => 3;

    public static int ForegroundIsWaitedFor() {
        Spawn(() => SayLate("foreground"));
        return 3;
    }

    public static int LateForegroundIsWaitedFor() {
        Spawn(() => { SayLate("parent"); Spawn(() => SayLate("child")); });
        return 3;
    }

    public static int BackgroundIsNotWaitedFor() {
        Spawn(Hang, background: true);
        return 3;
    }

    [DllImport("libc")] static extern int pause();

    public static int BackgroundInASystemCall() {
        Spawn(() => { ready.Release(); for (;;) pause(); }, background: true);
        ready.Wait();
        return 3;
    }

    public static int TurningBackgroundEndsTheWait() {
        Spawn(() => { SayLate("turning"); Thread.CurrentThread.IsBackground = true; Hang(); });
        return 3;
    }

    public static int BackgroundIsNotInherited() {
        Spawn(() => Spawn(() => SayLate("child")), background: true).Join();
        return 3;
    }

    public static int UnstartedIsNotWaitedFor() {
        GC.KeepAlive(new Thread(() => SayLate("unstarted")));
        return 3;
    }

    public static int PrimaryRequestsExit() {
        Spawn(Hang);
        Environment.Exit(4);
        return 3;
    }

    public static int SecondaryRequestsExit() {
        Spawn(() => Environment.Exit(5));
        Hang();
        return 3;
    }

    public static int ExitRequestBeatsThePrimarysCode() {
        Spawn(() => { SayLate("foreground"); Environment.Exit(6); });
        return 3;
    }

    public static int FirstExitRequestWins() {
        AtExit(() => { ready.Release(); Thread.Sleep(50); });
        Spawn(() => { ready.Wait(); Environment.Exit(8); });
        Environment.Exit(7);
        return 3;
    }

    public static int AfterAnExitRequest() {
        Environment.Exit(4);
        Say("returned");
        return 3;
    }

    public static int PrimaryFails() {
        Spawn(Hang);
        throw new Exception("broken");
    }

    static int OutliveAFailure() {
        if (failureIsFatal)
            Hang();
        Say("survived");
        return 3;
    }

    public static int SecondaryFails() {
        Spawn(() => throw new Exception("broken")).Join();
        return OutliveAFailure();
    }

    public static int FinalizerFails() {
        Finalized.Run(() => throw new Exception("broken"));
        if (failureIsFatal)
            Hang();
        Finalized.Run(() => Say("finalizer"));
        return OutliveAFailure();
    }

    public static int CallFails() {
        Action call = () => throw new Exception("caught");
        try {
            call.EndInvoke(call.BeginInvoke(null, null));
        } catch (Exception e) {
            Say(e.Message);
        }
        return 3;
    }

    public static int CallIsNotWaitedFor() {
        Action call = () => { ready.Release(); Hang(); };
        call.BeginInvoke(null, null);
        ready.Wait();
        return 3;
    }

    public static int PendingFinalizerIsWaitedFor() {
        var hooksRan = new ManualResetEventSlim();
        AtExit(hooksRan.Set);
        Finalized.Drop(() => { ready.Release(); hooksRan.Wait(); SayLate("finalizer"); });
        while (!ready.Wait(10))
            GC.Collect();
        return 3;
    }

    public static int OrderOfHooks() {
        AtExit(() => Say("second"));
        return 3;
    }

    public static int StartInAHook() {
        AtExit(() => Spawn(() => Say("started"), background: true).Join());
        return 3;
    }
}
