package goapi

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadshim/threadshim/tests/internal/host"
	"github.com/threadshim/threadshim/tests/overflow/goapi/native"
	"github.com/threadshim/threadshim/thread"
)

const (
	storms  = "-test.run=^TestOverflows(Inside|Of|Through)"
	inChild = "OVERFLOW_TEST_CHILD"
)

// alone runs the calling test again in a process of its own, in which it calls fn.
func alone(t *testing.T, fn func()) host.Result {
	t.Helper()
	if os.Getenv(inChild) != "" {
		fn()
		t.SkipNow()
	}
	return host.Command(os.Args[0], "-test.run=^"+t.Name()+"$").Env(inChild+"=1").Under("prlimit", "--core=0").Run(t)
}

func TestByDefaultTheReportComesBeforeGosOwn(t *testing.T) {
	r := alone(t, func() {
		_ = thread.Run(t.Context(), thread.Options{Name: "parser", StackSize: 1 << 20}, just(overflow))
	})
	assert.Equal(t, 2, r.Code)
	assert.Regexp(t, `(?s)^threadshim: stack overflow in thread \d+ "parser": its stack of 1 MiB.*more frames of .*SIGSEGV`, r.Stderr)
}

func TestAnotherFaultInCIsLeftToGo(t *testing.T) {
	r := alone(t, func() { _ = thread.Run(t.Context(), catching, just(native.WriteToNull)) })
	assert.Equal(t, 2, r.Code)
	assert.True(t, strings.HasPrefix(r.Stderr, "SIGSEGV"), r.Stderr)
}

func TestAnOverflowInANocallbackFunctionReportsAndDies(t *testing.T) {
	r := alone(t, func() { _ = thread.Run(t.Context(), catching, just(native.OverflowWithoutCallbacks)) })
	assert.Equal(t, syscall.SIGSEGV, r.Signal, r.Stderr)
	assert.Contains(t, r.Stderr, "more frames of ")
}

func TestTheProgramsSymbolizerIsAskedFirst(t *testing.T) {
	r := alone(t, func() {
		native.RegisterSymbolizer()
		err := thread.Run(t.Context(), catching, just(overflow))
		require.ErrorContains(t, err, "named_by_the_program at own.c:7")
		require.Regexp(t, `more frames of (descend|\S+\+0x)`, err.Error()) // which it does not know
	})
	assert.Zero(t, r.Code, r.Stdout+r.Stderr)
}

func TestTheStormsUnderJemalloc(t *testing.T) {
	jemalloc := host.NeedFile(t, "libjemalloc.so", "libjemalloc-dev")
	host.Command(os.Args[0], storms).Env("OVERFLOWS=256", "LD_PRELOAD="+jemalloc, "MALLOC_CONF=tcache:false,narenas:1").Succeed(t)
}

func TestTheStormsOnArm64(t *testing.T) {
	if runtime.GOARCH == "arm64" {
		t.Skip("they have run natively")
	}
	host.Need(t, "aarch64-linux-gnu-gcc", "gcc-aarch64-linux-gnu")
	host.Need(t, "qemu-aarch64", "qemu-user")
	binary := filepath.Join(t.TempDir(), "arm64.test")
	host.Command("go", "test", "-c", "-vet=off", "-ldflags=-w", "-o", binary).
		Env("GOARCH=arm64", "CGO_ENABLED=1", "CC=aarch64-linux-gnu-gcc").Succeed(t)
	host.Command("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", binary, storms).Env("OVERFLOWS=32").Succeed(t)
}
