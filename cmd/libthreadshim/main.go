// Command libthreadshim is the standalone shared library; the Makefile builds it.
//
// It owns what must happen at load so that the Go runtime disturbs its host as little as it can.
// A Go program that imports the other packages keeps its own settings.
package main

// #cgo CFLAGS: -I${SRCDIR}/../../include -I${SRCDIR}/../../internal/abi -D_GNU_SOURCE -fvisibility=hidden
// #cgo LDFLAGS: -Wl,--wrap=pthread_attr_init -Wl,--wrap=_cgo_try_pthread_create
// #include "load.h"
import "C"

import (
	_ "github.com/threadshim/threadshim/capi"
	_ "github.com/threadshim/threadshim/include"      // for its headers
	_ "github.com/threadshim/threadshim/internal/abi" // for its headers
)

func init() { C.ts_go_started() }

func main() {}
