// Package guest checks that the library leaves its host as it found it, and works in real hosts.
package guest

import (
	"testing"

	"github.com/threadshim/threadshim/tests/internal/host"
)

func TestMain(m *testing.M) { host.Main(m) }

// suite names a file of cases here, for host.Suite.
func suite(name string) string { return "../guest/testdata/" + name }

func source(name string) string { return host.Path("tests/guest/testdata", name) }
