package guest

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/threadshim/threadshim/tests/internal/host"
)

func TestSanitizers(t *testing.T) {
	t.Parallel()
	type bug struct{ script, report string }
	for _, sanitizer := range []struct {
		name, library string
		planted       []bug
	}{
		{"address", "libasan.so", []bug{{"overrun", "stack-buffer-overflow"}, {"leak", "detected memory leaks"}}},
		{"thread", "libtsan.so", []bug{{"race", "data race"}}},
	} {
		t.Run(sanitizer.name, func(t *testing.T) {
			t.Parallel()
			host.NeedFile(t, sanitizer.library, "gcc")
			build := func(t *testing.T, name string, flags ...string) host.Cmd {
				// Older sanitizers cannot cope with how widely newer kernels scatter mappings.
				return host.Suite(t, host.Linked, name, append(flags, "-fsanitize="+sanitizer.name)...).
					Env("HOST_CHECKER="+sanitizer.name, "TSAN_OPTIONS=atexit_sleep_ms=0").Under("setarch", "-R")
			}
			for _, name := range []string{"threads.c", "crt.c", "allocator.c", "endings.cpp"} {
				t.Run(name, func(t *testing.T) { host.EveryCase(t, build(t, name)) })
			}
			stress := build(t, "../faults/testdata/stress.c", host.Path("tests/faults/testdata/ways.c"))
			assert.NotContains(t, stress.With("stress", "4", "200", "1").Succeed(t).Stderr, "Sanitizer")

			own := build(t, suite("sanitized.cpp"))
			host.EveryCase(t, own)
			// By default ThreadSanitizer pauses at exit, and the reaper joins what has just ended.
			assert.Empty(t, own.With("leave_threads_at_exit").Env("TSAN_OPTIONS=").Succeed(t).Stderr)
			for _, bug := range sanitizer.planted {
				r := own.With(bug.script).Run(t)
				assert.NotZero(t, r.Code)
				assert.Contains(t, r.Stderr, bug.report)
				assert.Contains(t, r.Stderr, "planted_"+bug.script)
			}
		})
	}
}
