// Command libthreadshim is the standalone shared library; the Makefile builds it.
//
// It owns what must happen at load so that the Go runtime disturbs its host as little as it can.
// A Go program that imports the other packages keeps its own settings.
package main

// #cgo CFLAGS: -D_GNU_SOURCE -fvisibility=hidden
// #cgo LDFLAGS: -Wl,--wrap=pthread_attr_init
// #include "load.h"
import "C"

import _ "github.com/threadshim/threadshim/capi"

func init() { C.ts_go_started() }

func main() {}
