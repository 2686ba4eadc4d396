package tests

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/threadshim/threadshim/tests/internal/host"
)

func TestTheHeaderIsCleanInEveryStandard(t *testing.T) {
	t.Parallel()
	host.Need(t, "g++", "g++")
	source := host.Path("tests/hosts/header.c")
	for _, std := range []string{"c99", "c11", "c17", "c2x"} {
		host.Compile(t, "gcc", "-std="+std, "-pedantic", "-Wpadded", "-Wconversion", "-Wstrict-prototypes", "-c", source)
	}
	for _, std := range []string{"c++11", "c++14", "c++17", "c++20"} {
		host.Compile(t, "g++", "-std="+std, "-pedantic", "-Wold-style-cast", "-Wshadow", "-x", "c++", "-c", source)
	}
}

func TestTheLibraryHasASonameAndExportsOnlyItsAPI(t *testing.T) {
	t.Parallel()
	assert.Contains(t, host.Command("readelf", "-d", host.Library()).Succeed(t).Stdout, "soname: [libthreadshim.so.1]")
	symbols := host.Command("nm", "-D", "--defined-only", "--format=just-symbols", host.Library()).Succeed(t).Stdout
	assert.Regexp(t, `^(THREADSHIM_1\n|(thread|threadshim|crt)_\w+@@THREADSHIM_1\n)+$`, symbols)
}
