// Package windows tests the Windows headers and the per-thread C runtime.
package windows

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadshim/threadshim/tests/internal/host"
)

func TestMain(m *testing.M) { host.Main(m) }

var win32 = "-I" + host.Path("include/threadshim/win32")

const programs = "tests/windows/testdata/programs/"

func program(t *testing.T, source string, flags ...string) host.Cmd {
	t.Helper()
	return host.Build(t, source, append([]string{win32, "-lm"}, flags...)...)
}

// matchesWine compares a run with what `make record-wine` saw of the same source.
func matchesWine(t *testing.T, source string, run host.Cmd) {
	t.Helper()
	name := strings.TrimSuffix(filepath.Base(source), filepath.Ext(source))
	record, err := os.ReadFile(filepath.Join("testdata/wine", name+".txt"))
	require.NoError(t, err)
	r := run.Run(t)
	assert.Equal(t, string(record), fmt.Sprintf("%sexit code %d\n", r.Stdout, r.Code))
	assert.Empty(t, r.Stderr)
}

func TestWindowsProgramsPrintWhatTheyDoUnderWine(t *testing.T) {
	t.Parallel()
	sources, err := filepath.Glob("testdata/programs/*.c*")
	require.NoError(t, err)
	require.NotEmpty(t, sources)
	for _, source := range sources {
		name := filepath.Base(source)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := program(t, programs+name)
			if name == "locales.c" {
				run = run.WithGerman(t)
			}
			matchesWine(t, name, run)
		})
	}
}

func TestTheExampleNeedsOnlyTheIncludePathAndTheLibrary(t *testing.T) {
	t.Parallel()
	source, built := host.Path("examples/primes/primes.c"), filepath.Join(t.TempDir(), "primes")
	host.Command("gcc", win32, source, "-o", built).With(host.LinkFlags()...).Succeed(t)
	matchesWine(t, source, host.Command(built))
}

func TestWindowsProgramsAreCleanUnderValgrind(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"slots.c", "runtime.c"} {
		matchesWine(t, name, program(t, programs+name).Valgrind(t))
	}
}

func TestThreadSanitizerSeesWhatTheLocksOrder(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"locks.c", "pool.c", "pipeline.c"} {
		// Its shadow memory does not fit every randomized layout.
		matchesWine(t, name, program(t, programs+name, "-fsanitize=thread").Under("setarch", "-R"))
	}
	unlocked := program(t, programs+"locks.c", "-fsanitize=thread", "-include", host.Path("tests/windows/testdata/unlocked.h"))
	assert.Contains(t, unlocked.Under("setarch", "-R").Env("TSAN_OPTIONS=halt_on_error=1").Run(t).Stderr, "data race")
}
