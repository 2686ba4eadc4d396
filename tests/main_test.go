// Package tests drives the built library with real hosts, a process a case.
package tests

import (
	"testing"

	"github.com/threadshim/threadshim/tests/internal/host"
)

func TestMain(m *testing.M) { host.Main(m) }
