package install

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadshim/threadshim/tests/internal/host"
)

func exportsOf(t *testing.T, library string) (functions []string) {
	t.Helper()
	symbols := output(t, host.Command("nm", "-D", "--defined-only", library))
	for _, m := range regexp.MustCompile(`(?m) [^A] (\w+)`).FindAllStringSubmatch(symbols, -1) {
		functions = append(functions, m[1])
	}
	return functions
}

// function is one that a public header declares and the library must define.
type function struct {
	name, symbol string
	documented   bool
}

var (
	prototype = regexp.MustCompile(`(?m)^/\* (.*):(\d+):\w+ \*/ extern .*?(\w+) \([^*]`)
	asmLabel  = regexp.MustCompile(`(\w+)\((?:[^()]|\([^()]*\))*\)\s*__asm__\(([^)]*)\)`)
	alias     = regexp.MustCompile(`(?m)^#(?:define|pragma redefine_extname) (\w+) (\w+)$`)
	// A comment heads the declarations that follow it, up to an empty line.
	underComment  = regexp.MustCompile(`(?m)^(/\*.*| \*.*| )\*/\n(.+\n)*\z`)
	refused       = regexp.MustCompile(`THREADSHIM_REFUSED\((\s*"[^"]*")+\)\s*\z`)
	commentOrText = regexp.MustCompile(`(?s)/\*.*?\*/|//[^\n]*|'(\\.|[^'\\])'|"(\\.|[^"\\\n])*"`)
	call          = regexp.MustCompile(`(\w+)\(`)
)

// declaredIn asks the compiler for the functions of the C headers in a folder. It also returns the
// names that stand for other names.
func declaredIn(t *testing.T, dir string) (functions []function, aliases map[string]string) {
	t.Helper()
	const win32 = "threadshim/win32/"
	compiler := host.Command("gcc", "-I", dir, "-I", filepath.Join(dir, win32), "-xc", "/dev/null", "-include", "stdlib.h")
	aliases = map[string]string{}
	for _, header := range filesIn(t, dir, ".h") {
		if name := strings.TrimPrefix(header, win32); !strings.HasPrefix(name, "bits/") { // stdlib.h reads those
			compiler = compiler.With("-include", name)
		}
		for _, m := range alias.FindAllStringSubmatch(read(t, filepath.Join(dir, header)), -1) {
			aliases[m[1]] = m[2]
		}
	}
	labels := map[string]string{}
	for _, m := range asmLabel.FindAllStringSubmatch(output(t, compiler.With("-E", "-P")), -1) {
		labels[m[1]] = strings.NewReplacer(`"`, "", " ", "").Replace(m[2])
	}

	list := filepath.Join(t.TempDir(), "prototypes")
	compiler.With("-fsyntax-only", "-aux-info", list).Succeed(t)
	for _, m := range prototype.FindAllStringSubmatch(read(t, list), -1) {
		if path, name := m[1], m[3]; strings.HasPrefix(path, dir) {
			line, err := strconv.Atoi(m[2])
			require.NoError(t, err)
			above := strings.Join(strings.SplitAfter(read(t, path), "\n")[:line-1], "")
			if !refused.MatchString(above) {
				functions = append(functions, function{name, cmp.Or(labels[name], name), underComment.MatchString(above)})
			}
		}
	}
	return functions, aliases
}

// faultsOf says what is amiss between the headers in a folder, the library and the tests.
func faultsOf(t *testing.T, dir string) (faults []string) {
	t.Helper()
	functions, aliases := declaredIn(t, dir)
	called := map[string]bool{}
	for _, file := range filesIn(t, host.Path("tests"), ".c", ".cpp", ".h") {
		for _, m := range call.FindAllStringSubmatch(commentOrText.ReplaceAllString(read(t, host.Path("tests", file)), ""), -1) {
			called[m[1]] = true
			// Only a Windows program's calls are redirected.
			if strings.Contains(file, "win") {
				called[aliases[m[1]]] = true
			}
		}
	}
	exports := exportsOf(t, host.Library())
	note := func(name, fault string, is bool) {
		if is {
			faults = append(faults, name+" "+fault)
		}
	}
	for _, f := range functions {
		note(f.name, "is not exported", !slices.Contains(exports, f.symbol))
		note(f.name, "is not documented", !f.documented)
		note(f.name, "is called by no test", !called[f.name])
	}
	for _, symbol := range exports {
		note(symbol, "is exported but not declared", !slices.ContainsFunc(functions, func(f function) bool { return f.symbol == symbol }))
	}
	return faults
}

func TestEveryFunctionIsDeclaredExportedDocumentedAndTested(t *testing.T) {
	t.Parallel()
	assert.Empty(t, strings.Join(faultsOf(t, host.Path("include")), "\n"))
}

func TestPlantedDeclarationsAreFound(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write(t, filepath.Join(dir, "planted.h"), "/* Has a comment. */\nint thread_trim(void);\n\nint thread_planted(void (*fn)(int));\n")
	faults := faultsOf(t, dir)
	assert.Subset(t, faults, []string{
		"thread_planted is not exported", "thread_planted is not documented", "thread_planted is called by no test",
		"thread_create is exported but not declared",
	})
	assert.NotContains(t, strings.Join(faults, "\n"), "thread_trim")
}
