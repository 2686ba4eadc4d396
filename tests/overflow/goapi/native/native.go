// Package native holds the C code with which Go tests run off a stack.
package native

// #cgo nocallback overflow_without_callbacks
// #include "native.h"
import "C"

import (
	"runtime"
	"sync"

	"github.com/threadshim/threadshim/thread"
)

// OpenStream opens the stream that some overflows write to, and returns what closes it.
func OpenStream() (closeStream func()) {
	C.open_stream()
	return func() { C.close_stream() }
}

// Overflow runs the nth of a series: plain, or using malloc, stdio or qsort, at shifting depths.
func Overflow(n int) { C.overflow(C.size_t(n)) }

// OverflowWithoutCallbacks overflows in a function that has promised never to enter Go.
func OverflowWithoutCallbacks() { C.overflow_without_callbacks() }

// WriteToNull faults in C.
func WriteToNull() { C.write_to_null() }

var callbacks sync.Map // of thread.Handle to func()

//export nativeCallback
func nativeCallback() {
	fn, _ := callbacks.Load(thread.Self())
	fn.(func())()
}

func withCallback(fn, run func()) {
	callbacks.Store(thread.Self(), fn)
	defer callbacks.Delete(thread.Self())
	run()
}

// OverflowCallingGo recurses in C, and calls fn from every frame.
func OverflowCallingGo(pad int, fn func()) {
	withCallback(fn, func() { C.overflow_calling_go(C.size_t(pad)) })
}

// OverflowThroughGo recurses from Go to C and back, and calls fn at every level. The first C frame
// is larger by shift, and the others by pad.
func OverflowThroughGo(shift, pad int, fn func()) {
	withCallback(func() { fn(); C.call_go(C.size_t(pad)) }, func() { C.call_go(C.size_t(shift)) })
}

// RegisterSymbolizer does what importing a cgo symbolizer does.
func RegisterSymbolizer() { runtime.SetCgoTraceback(0, nil, nil, C.name_frame) }
