package thread_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/threadshim/threadshim/thread"
)

var (
	bg       = context.Background()
	defaults thread.Options
)

const hang = time.Minute

func nothing(context.Context) error { return nil }

func untilStopped(ctx context.Context) error {
	<-ctx.Done()
	return context.Cause(ctx)
}

func until(gate <-chan struct{}) func(context.Context) error {
	return func(context.Context) error { <-gate; return nil }
}

func cancelled() context.Context {
	ctx, cancel := context.WithCancel(bg)
	cancel()
	return ctx
}

func start(t *testing.T, opts thread.Options, fn func(context.Context) error) *thread.Thread {
	t.Helper()
	started, err := thread.Start(bg, opts, fn)
	require.NoError(t, err)
	return started
}

// noLeak requires the test to leave no thread, stack, state, handle or group behind.
func noLeak(t *testing.T) {
	t.Helper()
	live := func() [5]uint64 {
		s := thread.GetStats()
		return [5]uint64{s.Threads.Live, s.Stacks.Live, s.States.Live, s.Handles, s.Groups}
	}
	before := live()
	t.Cleanup(func() { require.Equal(t, before, live()) })
}

// inChild runs the rest of the test in a process of its own, where it returns nil. The parent gets
// the finished command and its output.
func inChild(t *testing.T, env ...string) (*os.ProcessState, string) {
	t.Helper()
	if os.Getenv("CHILD_TEST") == t.Name() {
		return nil, ""
	}
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=3m", fmt.Sprint("-test.short=", testing.Short()))
	cmd.Env = append(append(os.Environ(), "CHILD_TEST="+t.Name(), "GORACE=atexit_sleep_ms=0"), env...)
	var out strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &out
	require.NoError(t, cmd.Start())
	_ = cmd.Wait()
	return cmd.ProcessState, out.String()
}

// passedInChild is inChild for a test that must pass there and print each of the texts.
func passedInChild(t *testing.T, texts ...string) bool {
	t.Helper()
	state, out := inChild(t)
	if state == nil {
		return false
	}
	require.True(t, state.Success(), out)
	for _, text := range texts {
		require.Contains(t, out, text)
	}
	return true
}
