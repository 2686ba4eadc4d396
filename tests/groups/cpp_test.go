package groups

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/threadshim/threadshim/tests/internal/host"
)

func cppSuite(t *testing.T, mode host.Mode, runtime ...string) host.Cmd {
	t.Helper()
	cases := []string{object(t, "header.cpp", "-std=c++17"), object(t, "common.c")}
	return host.Suite(t, mode, testdata+"link.cpp", append(cases, runtime...)...)
}

func TestCpp(t *testing.T) {
	t.Parallel()
	for name, build := range map[string]func(*testing.T) host.Cmd{
		"shared": func(t *testing.T) host.Cmd { return cppSuite(t, host.Linked) },
		"static": func(t *testing.T) host.Cmd { return cppSuite(t, host.Linked, "-static-libstdc++", "-static-libgcc") },
		"dlopen": func(t *testing.T) host.Cmd { return cppSuite(t, host.Dlopen) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			host.EveryCase(t, build(t))
		})
	}
}

func TestCppIsCleanUnderValgrind(t *testing.T) {
	t.Parallel()
	cppSuite(t, host.Linked).With("--all").Valgrind(t).Succeed(t)
}

func TestTheCppHeaderHasNoSymbolThatWouldPinAPlugin(t *testing.T) {
	t.Parallel()
	symbols := host.Command("nm", "-C", object(t, "header.cpp", "-std=c++17")).Succeed(t).Stdout
	assert.Contains(t, symbols, "threadshim::detail::job::enter")
	for line := range strings.Lines(symbols) {
		assert.NotRegexp(t, `^\w+ u `, line)
	}
}

func TestTheCppHeaderStandsAloneUnderStrictWarnings(t *testing.T) {
	t.Parallel()
	host.Need(t, "g++", "g++")
	host.Compile(t, "g++", "-std=c++20", "-pedantic", "-Wshadow", "-Wconversion", "-Wold-style-cast", "-Wnon-virtual-dtor",
		"-fsyntax-only", "-x", "c++", host.Path("include/threadshim.hpp"))
}
