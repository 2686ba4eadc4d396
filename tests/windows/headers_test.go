package windows

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadshim/threadshim/tests/internal/host"
)

// symbolsOfNames returns what names.c refers to, after the flags' headers.
func symbolsOfNames(t *testing.T, compiler string, flags ...string) []string {
	t.Helper()
	host.Need(t, compiler, compiler)
	flags = append(flags, win32, "-D_DEFAULT_SOURCE", "-U_FORTIFY_SOURCE", "-fno-stack-protector", "-g0", "-c", host.Path("tests/windows/testdata/names.c"))
	symbols := strings.Fields(host.Command("nm", "-u", "--format=just-symbols", host.Compile(t, compiler, flags...)).Succeed(t).Stdout)
	require.GreaterOrEqual(t, len(symbols), 18)
	return symbols
}

func TestPlainNamesArePerThreadInAnyIncludeOrder(t *testing.T) {
	t.Parallel()
	for _, command := range []string{
		"gcc -O0",
		"gcc -std=c99 -pedantic -Wconversion -Wstrict-prototypes -include windows.h -include process.h -include tchar.h -include mbstring.h",
		"gcc -std=c2x -include stdlib.h -include threadshim.h -include windows.h",
		"g++ -std=c++11 -pedantic -Wshadow -include windows.h -include process.h -include algorithm -include threadshim.h",
		"g++ -std=c++17 -include cmath -include cwchar -include clocale -include windows.h",
		"g++ -std=c++20 -include cstdlib",
		"g++ -include windows.h -include tchar.h -include bits/stdc++.h",
	} {
		words := strings.Fields(command)
		for _, symbol := range symbolsOfNames(t, words[0], words[1:]...) {
			assert.Regexp(t, "^(crt_|_Z|_GLOBAL|__cxa|__dso)", symbol, command) // the others start iostream
		}
	}
}

func TestOneMacroKeepsLibcsFunctions(t *testing.T) {
	t.Parallel()
	for _, compiler := range []string{"gcc", "g++"} {
		for _, symbol := range symbolsOfNames(t, compiler, "-DTHREADSHIM_NO_CRT_REDIRECT", "-include", "windows.h") {
			assert.NotRegexp(t, "^crt_", symbol)
		}
	}
}

func compileWithWindowsH(t *testing.T, source string, flags ...string) host.Result {
	t.Helper()
	path := filepath.Join(t.TempDir(), "port.c")
	require.NoError(t, os.WriteFile(path, []byte("#include <windows.h>\n"+source), 0o644))
	return host.Command("gcc", win32, "-S", "-o", os.DevNull).With(flags...).With(path).Run(t)
}

func TestWhatCannotBeDoneSafelyDoesNotCompile(t *testing.T) {
	t.Parallel()
	for statement, why := range map[string]string{
		"TerminateThread(NULL, 1);":    "no thread is killed",
		"QueueUserAPC(NULL, NULL, 0);": "no APCs",
		"RaiseException(1, 0, 0, 0);":  "no structured exceptions",
		"__try {} __except(1) {}":      "no structured exceptions",
		"__try {} __finally {}":        "no structured exceptions",
		`OpenEvent(0, 0, "x");`:        "not shared between processes",
		`OpenMutex(0, 0, "x");`:        "not shared between processes",
		`OpenSemaphore(0, 0, "x");`:    "not shared between processes",
	} {
		r := compileWithWindowsH(t, "void f(void) {"+statement+"}")
		assert.NotZero(t, r.Code, statement)
		assert.Contains(t, r.Stderr, why, statement)
	}
	assert.Contains(t, compileWithWindowsH(t, "", "-DUNICODE").Stderr, "build without UNICODE")
	host.Need(t, "g++", "g++")
	assert.Contains(t, compileWithWindowsH(t, "#include <new>\nvoid f() { __try {} __except(1) {} }", "-xc++").Stderr, "__except")
}

func TestAPortKeepsItsOwnNames(t *testing.T) {
	t.Parallel()
	r := compileWithWindowsH(t, `typedef int bool, thread_handle;
		static __declspec(thread) int depth;
		static __forceinline int thread_create(void) { return depth; }
		__declspec(noinline) int thread_join(void) { return thread_create(); }`)
	assert.Zero(t, r.Code, r.Stderr)
}
