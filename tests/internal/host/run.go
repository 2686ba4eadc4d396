package host

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// timeout turns a hang into a failure. It is far beyond what any host needs on a loaded machine.
const timeout = 4 * time.Minute

// Cmd is a command line. Its methods return changed copies.
type Cmd struct {
	Args []string
	env  []string
	dir  string
}

// Command makes a Cmd.
func Command(args ...string) Cmd { return Cmd{Args: args} }

// With appends arguments.
func (c Cmd) With(args ...string) Cmd {
	c.Args = slices.Concat(c.Args, args)
	return c
}

// Under puts a wrapper, such as valgrind or prlimit, in front.
func (c Cmd) Under(wrapper ...string) Cmd {
	c.Args = slices.Concat(wrapper, c.Args)
	return c
}

// Env adds NAME=value settings.
func (c Cmd) Env(settings ...string) Cmd {
	c.env = slices.Concat(c.env, settings)
	return c
}

// In sets the working folder.
func (c Cmd) In(dir string) Cmd {
	c.dir = dir
	return c
}

// Result is how a process ended.
type Result struct {
	Stdout, Stderr string
	Code           int            // -1 after a signal
	Signal         syscall.Signal // 0 after an exit
}

// exactHeap turns glibc's caches off, so that a host can compare its heap byte for byte.
const exactHeap = "GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.arena_max=1:glibc.pthread.stack_cache_size=0"

// Run runs the command to its end. A hang fails the test.
func (c Cmd) Run(t testing.TB) Result {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr, cmd.Dir, cmd.WaitDelay = &stdout, &stderr, c.dir, 5*time.Second
	cmd.Env = slices.Concat(cmd.Environ(), []string{exactHeap}, c.env)
	err := cmd.Run()
	require.NoError(t, ctx.Err(), "%v hung\n%s%s", c.Args, &stdout, &stderr)
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		require.NoError(t, err)
	}
	result := Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		result.Signal = status.Signal()
	}
	return result
}

// Succeed runs the command and requires exit code 0.
func (c Cmd) Succeed(t testing.TB) Result {
	t.Helper()
	r := c.Run(t)
	require.Zero(t, r.Code, "%v (signal %d)\n%s%s", c.Args, r.Signal, r.Stdout, r.Stderr)
	return r
}

// ValgrindFailed is the exit code of a Valgrind command that found something.
const ValgrindFailed = 97

// Valgrind runs the command under memcheck, the way that the docs tell users to.
func (c Cmd) Valgrind(t testing.TB) Cmd {
	t.Helper()
	Need(t, "valgrind", "valgrind")
	return c.Env("HOST_CHECKER=valgrind").Under("valgrind", "-q", "--fair-sched=yes", "--leak-check=full",
		"--show-leak-kinds=all", "--errors-for-leak-kinds=all", "--error-exitcode=97",
		"--suppressions="+Path("threadshim.supp"))
}

var german = sync.OnceValue(func() error {
	define := func(charset string) error {
		return exec.Command("localedef", "-i", "de_DE", "-f", charset, filepath.Join(Dir, "de_DE."+charset)).Run()
	}
	return errors.Join(define("UTF-8"), define("ISO-8859-1"))
})

// WithGerman makes de_DE.UTF-8 and de_DE.ISO-8859-1 available. With LOCPATH set glibc's newlocale
// leaks, so leak tests use C.UTF-8 instead.
func (c Cmd) WithGerman(t testing.TB) Cmd {
	t.Helper()
	if _, err := os.Stat("/usr/share/i18n/locales/de_DE"); err != nil {
		Missing(t, "locales")
	}
	require.NoError(t, german())
	return c.Env("LOCPATH=" + Dir)
}
