package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadshim/threadshim/tests/internal/host"
)

// coreSuites run linked, through dlopen and under valgrind.
var coreSuites = []string{"endings.cpp", "threads.c", "bad_input.c", "crt.c", "stacks.c", "allocator.c"}

func TestCore(t *testing.T) {
	t.Parallel()
	for _, name := range coreSuites {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			host.BothModes(t, name, host.EveryCase)
		})
	}
}

func TestLocales(t *testing.T) {
	t.Parallel()
	host.BothModes(t, "locale.c", func(t *testing.T, suite host.Cmd) { host.EveryCase(t, suite.WithGerman(t)) })
}

func TestTheAskedSizeIsUsableWhateverTheStaticTLS(t *testing.T) {
	t.Parallel()
	const usable = "the_asked_size_is_all_usable"
	host.Suite(t, host.Linked, "stacks.c", "-DHOST_TLS=3000000").With(usable).Succeed(t)
	host.Suite(t, host.Linked, "stacks.c").Env("GLIBC_TUNABLES=glibc.rtld.optional_static_tls=1000000").With(usable).Succeed(t)
}

func TestStacks(t *testing.T) {
	t.Parallel()
	host.BothModes(t, "stacks.c", func(t *testing.T, suite host.Cmd) {
		suite.With("the_guard_faults_and_spares_the_neighbours").Succeed(t)
		suite.With("an_unjoined_threads_stack_is_unmapped_with_no_further_call").Succeed(t)
		assert.Equal(t, syscall.SIGSEGV, suite.With("overflow_without_a_handler").Run(t).Signal)
		if _, err := os.Stat("/sys/kernel/mm/transparent_hugepage"); err == nil {
			suite.With("stacks_get_no_huge_pages").Succeed(t)
		}
	})
}

func TestAGuardFaultsInLockedMemory(t *testing.T) {
	t.Parallel()
	host.Suite(t, host.Linked, "stacks.c").With("the_guard_faults_and_spares_the_neighbours", "locked").Succeed(t)
}

func TestAFailedSpawnLosesNoStack(t *testing.T) {
	t.Parallel()
	host.Suite(t, host.Linked, "failed_spawn.c").With("a_failed_spawn_loses_no_stack").Succeed(t)
}

func TestNamesShowInPsAndGdb(t *testing.T) {
	t.Parallel()
	host.Need(t, "ps", "procps")
	host.Need(t, "gdb", "gdb")
	inspect := host.Suite(t, host.Linked, "threads.c").With("inspect")
	assert.Contains(t, inspect.With("ps -L -o comm -p $PPID").Succeed(t).Stdout, "named-worker")
	assert.Contains(t, inspect.With("gdb -nx -batch -readnever -ex 'info threads' -p $PPID").Succeed(t).Stdout, `"named-worker"`)
}

func TestTheDemoCountsWords(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "sub dir"), 0o755))
	for i := range 200 {
		text := strings.Repeat("one\ttwo\x00three\r\n", i)
		require.NoError(t, os.WriteFile(filepath.Join(dir, "sub dir", fmt.Sprint(i)), []byte(text), 0o644))
	}
	demo := host.Build(t, "examples/wordcount/wordcount.c")
	out := demo.With(dir).Succeed(t).Stdout
	assert.Contains(t, out, "200 files, 59700 words")
	assert.Contains(t, out, "nothing is live")
	demo.With(dir).Valgrind(t).Succeed(t)

	missing := demo.With(filepath.Join(dir, "missing")).Run(t)
	assert.Equal(t, 1, missing.Code)
	assert.Contains(t, missing.Stderr, "missing: No such file")
}
