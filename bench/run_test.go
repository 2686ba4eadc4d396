package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// fakePrograms makes workloads that log their runs and then execute a line of shell.
func fakePrograms(t *testing.T, scripts map[string]string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	for name, script := range scripts {
		text := fmt.Sprintf(`#!/bin/sh
[ "$1" = --about ] && exec printf '9.9\nserial\nattach\n'
echo %s >> "${0%%/*}/log"
%s
`, name, script)
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o755))
	}
	return dir
}

func benchOnOneCore(dir string, args ...string) (string, error) {
	var out strings.Builder
	err := bench(append([]string{"-programs", dir, "-cores", "1"}, args...), &out, io.Discard)
	return strings.Join(strings.Fields(out.String()), " "), err
}

func TestRunsArePinnedAndInterleavedInBothOrders(t *testing.T) {
	dir := fakePrograms(t, map[string]string{
		"threadshim": "echo ns $(($(nproc) * 30))", "pthreads": "echo ns 60", "libuv": "echo ns 10",
	})
	out, err := benchOnOneCore(dir, "-rows", "serial", "-rounds", "4")
	require.NoError(t, err)
	require.Contains(t, out, "| glibc | 0.50 (0.50–0.50) | 30.0 ns / 60.0 ns | ≤ 1.10 | not run |")
	require.Contains(t, out, "| libuv | 3.00 (3.00–3.00) |")
	log, err := os.ReadFile(filepath.Join(dir, "log"))
	require.NoError(t, err)
	require.Equal(t, []string{
		"threadshim", "pthreads", "libuv",
		"pthreads", "threadshim",
		"threadshim", "pthreads",
		"libuv", "pthreads", "threadshim",
	}, strings.Fields(string(log)))
}

func TestAMissingPeerIsNamedWithItsPackage(t *testing.T) {
	dir := fakePrograms(t, map[string]string{"threadshim": "echo ns 30", "mono": "echo ns 60"})
	out, err := benchOnOneCore(dir, "-rows", "attach", "-peers", "CPython, mono", "-rounds", "1")
	require.NoError(t, err)
	require.Contains(t, out, "| Attach and detach | | | 30.0 ns | ≤ 1.00 | not run | | | Mono | 0.50 |")
	require.Contains(t, out, "Skipped: CPython, which needs Debian's libpython3-dev.")
	require.Equal(t, 1, strings.Count(out, "Skipped"))
}

func TestABrokenWorkloadIsAnError(t *testing.T) {
	for script, message := range map[string]string{
		"echo no threads >&2; exit 3": "exit status 3 no threads",
		"echo ns fast":                `printed "ns fast", which is not a figure`,
		"echo operations 5":           `did not print the figure "ns"`,
	} {
		_, err := benchOnOneCore(fakePrograms(t, map[string]string{"threadshim": script}), "-rows", "serial")
		require.ErrorContains(t, err, message)
	}
}

func TestBadArgumentsAreExplained(t *testing.T) {
	for args, message := range map[string]string{
		"-rows cereal": `"cereal" is not one of serial, burst`,
		"-peers java":  `"java" is not one of pthreads`,
		"-cores 0":     `"0" is not a number of cores`,
		"-cores 9999":  "cannot run on 9999 cores",
		"-rounds 0":    "must be positive",
		"serial":       "pick rows with -rows",
		"-rows ,":      "no row to run",
		"-rows serial": "`make bench-programs` builds",
	} {
		_, err := benchOnOneCore(t.TempDir(), strings.Fields(args)...)
		require.ErrorContains(t, err, message, args)
	}
}

func succeed(t *testing.T, command ...string) string {
	t.Helper()
	lines, err := output(0, command...)
	require.NoError(t, err)
	return strings.Join(lines, "\n")
}

func TestRealRunOnAMachineWithoutOptionalPeers(t *testing.T) {
	build := t.TempDir()
	dir, svg := filepath.Join(build, "bench"), filepath.Join(build, "chart.svg")
	succeed(t, "env", "PKG_CONFIG_PATH=", "PKG_CONFIG_LIBDIR="+build,
		"make", "-C", "..", "BUILD="+build, "JDK="+build, "CXX=no-such-compiler", "bench-programs")

	names := "serial,burst,cold,stack,parallel,calls,attach,rand,strtok,lock,pool,load"
	out, err := benchOnOneCore(dir, "-rows", names, "-rounds", "1", "-time", "1ms", "-chart", svg)
	require.NoError(t, err)
	for _, r := range rows {
		if strings.Contains(names, r.name) && r.baseline.program != "cpython" {
			require.Regexp(t, `\| `+r.title+` \| [^|]+ \| \d+\.\d+ \|`, out)
		}
	}
	require.Equal(t, 6, strings.Count(out, "which needs Debian's"))
	require.FileExists(t, svg)

	t.Run("only our program loads the library", func(t *testing.T) {
		require.Contains(t, succeed(t, "ldd", filepath.Join(dir, "threadshim")), "libthreadshim.so")
		require.NotContains(t, succeed(t, "ldd", filepath.Join(dir, "pthreads")), "libthreadshim.so")
	})
	t.Run("a peer that skips its work fails", func(t *testing.T) {
		lazy := filepath.Join(dir, "lazy")
		succeed(t, "cc", "-pthread", "testdata/lazy.c", filepath.Join(dir, "main.o"), filepath.Join(dir, "works.o"), "-o", lazy)
		for _, work := range []string{"serial", "cold"} {
			text, err := exec.Command(lazy, work, "1").CombinedOutput()
			require.Error(t, err)
			require.Contains(t, string(text), "failed: task->output")
		}
	})
}
