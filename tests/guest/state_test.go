package guest

import (
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/threadshim/threadshim/tests/internal/host"
)

func snapshot(t *testing.T) string {
	return host.Compile(t, "gcc", "-D_GNU_SOURCE", "-fPIC", "-c", source("snapshot.c"))
}

// statesOf runs load.c, and returns its state before and after it loads a library.
func statesOf(t *testing.T, load host.Cmd) (before, after string) {
	before, after, _ = strings.Cut(load.Succeed(t).Stdout, "--")
	assert.Contains(t, before, "file limit 100")
	return before, after
}

func TestLoadingChangesNothing(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{nil, append([]string{"-Wl,--no-as-needed"}, host.LinkFlags()...)} {
		load := host.Compile(t, "gcc", slices.Concat([]string{source("load.c"), snapshot(t)}, flags)...)
		before, after := statesOf(t, host.Command(load, host.Library()))
		assert.Equal(t, before, after)
	}
}

func TestCallsChangeNothing(t *testing.T) {
	t.Parallel()
	host.BothModes(t, suite("calls.c"), host.EveryCase, snapshot(t))
}

func TestSignalsStayTheHosts(t *testing.T) {
	t.Parallel()
	host.BothModes(t, suite("signals.c"), func(t *testing.T, suite host.Cmd) {
		host.EveryCase(t, suite)
		for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGPIPE, syscall.SIGABRT, syscall.SIGSEGV, syscall.SIGFPE} {
			assert.Equal(t, host.Result{Code: -1, Signal: signal}, suite.With("die_of", strconv.Itoa(int(signal))).Run(t))
		}
	})
}

func TestChildProcesses(t *testing.T) {
	t.Parallel()
	host.BothModes(t, suite("fork.c"), host.EveryCase)
}

func TestWhatIsLegalOnAPthread(t *testing.T) {
	t.Parallel()
	pthreads := host.Suite(t, host.Linked, suite("pthreads.c"), "-lm")
	host.EveryCase(t, pthreads)
	assert.Equal(t, host.Result{Code: 5}, pthreads.With("exit_on_our_thread").Run(t))
}

func TestAfterPthreadExitInMainTheProcessEndsWithItsLastThread(t *testing.T) {
	t.Parallel()
	host.BothModes(t, suite("pthreads.c"), func(t *testing.T, suite host.Cmd) {
		assert.Equal(t, host.Result{Stdout: "main\n"}, suite.With("pthread_exit_in_main").Run(t))
		assert.Equal(t, host.Result{Stdout: "main\noutlived\noutlived\n"}, suite.With("pthread_exit_in_main", "others").Run(t))
	}, "-lm")
}

// Under Dlopen the constructors are those of a library, and run with the loader's lock held.
func TestCallsWorkBeforeAndAfterMain(t *testing.T) {
	t.Parallel()
	host.BothModes(t, suite("lifetime.cpp"), func(t *testing.T, suite host.Cmd) {
		assert.Equal(t, []string{
			"earliest constructor", "static constructor", "thread_local of ours", "thread_local of a pthread",
			"thread_local of main", "atexit", "static destructor", "latest destructor", "",
		}, strings.Split(suite.With("live").Succeed(t).Stdout, "\n"))
	})
}

func TestADaemonCanCloseAndReopenTheLibrary(t *testing.T) {
	t.Parallel()
	host.Command(host.Compile(t, "gcc", "-D_GNU_SOURCE", source("reload.c")), host.Library()).Succeed(t)
}

func TestAHostMayUseJemalloc(t *testing.T) {
	t.Parallel()
	jemalloc := host.NeedFile(t, "libjemalloc.so", "libjemalloc-dev")
	host.EveryCase(t, host.Suite(t, host.Linked, suite("fork.c")).Env("LD_PRELOAD="+jemalloc))
}

func TestAHostMayDefineItsOwnThreadCreate(t *testing.T) {
	t.Parallel()
	host.Build(t, "tests/guest/testdata/namesake.c", "-rdynamic").Succeed(t)
}

func TestTheLibrarysOwnThreadsGetEnoughStack(t *testing.T) {
	t.Parallel()
	host.Need(t, "prlimit", "util-linux")
	plain := host.Suite(t, host.Linked, suite("calls.c"), snapshot(t)).With("works")
	plain.Under("prlimit", "--stack=65536").Succeed(t)
	plain.Env("GLIBC_TUNABLES=glibc.rtld.optional_static_tls=10000000").Under("prlimit", "--stack=1000000").Succeed(t)
	host.Suite(t, host.Linked, suite("calls.c"), snapshot(t), "-DHOST_TLS=10000000").With("works").
		Under("prlimit", "--stack=1000000").Succeed(t)
}
