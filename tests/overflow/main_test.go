// Package overflow tests, from C hosts, the report of a stack overflow and recovery from one.
package overflow

import (
	"testing"

	"github.com/threadshim/threadshim/tests/internal/host"
)

func TestMain(m *testing.M) { host.Main(m) }

func suite(t *testing.T, name string, flags ...string) host.Cmd {
	t.Helper()
	return host.Suite(t, host.Linked, "../overflow/testdata/"+name, flags...)
}

// Sources whose lines the backtraces name.
const (
	deep   = "tests/overflow/goapi/native/deep.h"
	plugin = "tests/overflow/testdata/plugin.c"
)
