package guest

import (
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/threadshim/threadshim/tests/internal/host"
)

// crossSuite is host.Suite for arm64, against the library in dir.
func crossSuite(t *testing.T, dir, name string) host.Cmd {
	const prefix = "aarch64-linux-gnu-"
	support := host.Path("tests/hosts/support")
	common := []string{"-D_GNU_SOURCE", "-I", support}
	object := func(name string) string {
		return host.Compile(t, prefix+"gcc", append(common, "-c", filepath.Join(support, name))...)
	}
	return host.Command(host.Compile(t, prefix+host.CompilerFor(t, name), slices.Concat(common, []string{
		host.Path("tests/hosts", name), object("check.c"), object("usage.c"), "-L", dir, "-lthreadshim", "-Wl,-rpath," + dir,
	})...))
}

func TestArm64UnderQemu(t *testing.T) {
	t.Parallel()
	host.Need(t, "qemu-aarch64", "qemu-user")
	host.Need(t, "aarch64-linux-gnu-g++", "g++-aarch64-linux-gnu")
	dir := t.TempDir()
	host.Command("make", "-C", host.Root, "BUILD="+dir, "GOARCH=arm64", "CC=aarch64-linux-gnu-gcc").Succeed(t)

	for _, pageSize := range []string{"4096", "65536"} {
		t.Run(pageSize, func(t *testing.T) {
			t.Parallel()
			emulated := func(t *testing.T, name string) host.Cmd {
				return crossSuite(t, dir, name).Env("HOST_CHECKER=qemu", "OVERFLOWS=32").
					Under("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-p", pageSize)
			}
			for _, name := range []string{"endings.cpp", "threads.c", "bad_input.c", "crt.c", "allocator.c", "../overflow/testdata/catch.c"} {
				t.Run(filepath.Base(name), func(t *testing.T) { assert.Empty(t, emulated(t, name).With("--all").Succeed(t).Stderr) })
			}
			// Not the largest sizes, for which qemu fills gigantic tables.
			for _, name := range []string{
				"the_guard_faults_and_spares_the_neighbours", "the_asked_size_is_all_usable",
				"the_defaults_are_those_of_a_pthread_and_a_64_kib_guard", "a_stack_is_reused_until_it_is_trimmed",
				"a_scrubbed_stack_does_not_stay_in_the_process",
			} {
				emulated(t, "stacks.c").With(name).Succeed(t)
			}
			overflow := emulated(t, "../overflow/testdata/die.c").With("created").Run(t)
			assert.Equal(t, syscall.SIGSEGV, overflow.Signal)
			assert.Regexp(t, `(?s)stack overflow in thread.*more frames of descend`, overflow.Stderr)
		})
	}
}
