// Package faults tests that the library keeps its promises when calls fail, when resources run out,
// under random sequences of operations and over a long run.
package faults

import (
	"testing"

	"github.com/threadshim/threadshim/tests/internal/host"
)

func TestMain(m *testing.M) { host.Main(m) }

// suite builds a file of cases from testdata, with the other sources there that it needs.
func suite(t testing.TB, name string, others ...string) host.Cmd {
	t.Helper()
	for i, other := range others {
		others[i] = host.Path("tests/faults/testdata", other)
	}
	return host.Suite(t, host.Linked, "../faults/testdata/"+name, others...)
}
