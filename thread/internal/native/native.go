// Package native is the C library that the tests of package thread call, since a test file cannot
// use cgo.
package native

// #cgo CFLAGS: -I${SRCDIR}/../../../include
// #include <stdlib.h>
// #include "native.h"
import "C"

import (
	"syscall"
	"unsafe"

	_ "github.com/threadshim/threadshim/capi"    // for the C API
	_ "github.com/threadshim/threadshim/include" // for its headers
	"github.com/threadshim/threadshim/thread"
)

// UseStack recurses through about that many bytes.
func UseStack(bytes int) { C.use_stack(C.size_t(bytes)) }

// NextThreadLocal counts up in a __thread variable.
func NextThreadLocal() int { return int(C.next_thread_local()) }

// FailToOpen leaves ENOENT in errno.
func FailToOpen() { C.fail_to_open() }

// Errno reads errno as C sees it.
func Errno() syscall.Errno { return syscall.Errno(*C.crt_errno()) }

// Rand is crt_rand.
func Rand() int { return int(C.crt_rand()) }

// Self is thread_self.
func Self() thread.Handle { return thread.Handle(C.thread_self()) }

// StopRequested is thread_stop_requested.
func StopRequested() bool { return bool(C.thread_stop_requested()) }

// RequestStop is thread_request_stop.
func RequestStop(h thread.Handle) { C.thread_request_stop(C.thread_handle(h)) }

// SleepUntilStopped is thread_sleep with no limit.
func SleepUntilStopped() error { return syscall.Errno(C.thread_sleep(C.THREAD_FOREVER)) }

// Exit is thread_exit.
func Exit() { C.thread_exit(nil) }

// Fail is thread_fail.
func Fail(message string) {
	text := C.CString(message)
	defer C.free(unsafe.Pointer(text))
	C.thread_fail(text)
}

// Allocator maps each stack afresh.
func Allocator() *thread.Allocator {
	return &thread.Allocator{Allocate: C.allocate_stack, Free: C.free_stack}
}

// BlocksHeld counts the blocks that Allocator has not got back.
func BlocksHeld() int { return int(C.blocks_held()) }

// StartSleeper starts a C thread that sleeps until it is asked to stop.
func StartSleeper(g thread.Group) int { return int(C.start_sleeper(C.thread_group_handle(g))) }
