package win32

// #include "win32.h"
import "C"

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/internal/lifecycle"
)

// processNice is the nice value that the process had when it loaded the library.
var processNice = func() int {
	raw, _ := unix.Getpriority(unix.PRIO_PROCESS, 0)
	return 20 - raw
}()

// whileRunning runs fn after the next unlock, unless the thread's id may be another's by then.
func (t *thread) whileRunning(fn func()) {
	if t.ended {
		return
	}
	later(func() {
		if info, err := lifecycle.GetInfo(t.managed); t.managed == 0 || (err == nil && info.State < lifecycle.StateEnding) {
			fn()
		}
	})
}

//export tsGoWin32SetPriority
func tsGoWin32SetPriority(step *C.ts_step, local *C.ts_win32_locals, h uintptr, priority C.int) {
	with(step, local, h, func(t *thread) error {
		if level := max(priority, -priority); priority < C.THREAD_PRIORITY_IDLE || (level > C.THREAD_PRIORITY_HIGHEST && level != C.THREAD_PRIORITY_TIME_CRITICAL) {
			return lifecycle.Errorf(unix.EINVAL, "%d is not a thread priority", priority)
		}
		t.priority = priority
		// The kernel clamps the value. Programs raise a priority in passing and give up if that
		// fails, so its refusal is not passed on.
		t.whileRunning(func() { _ = unix.Setpriority(unix.PRIO_PROCESS, int(t.id), processNice-2*int(priority)) })
		return nil
	})
}

//export tsGoWin32Priority
func tsGoWin32Priority(step *C.ts_step, local *C.ts_win32_locals, h uintptr, priority *C.int) {
	with(step, local, h, func(t *thread) error {
		*priority = t.priority
		return nil
	})
}

//export tsGoWin32SetDescription
func tsGoWin32SetDescription(step *C.ts_step, local *C.ts_win32_locals, h uintptr, text *C.wchar_t, length uintptr) {
	const longest = 32767
	with(step, local, h, func(t *thread) error {
		if length > longest {
			return lifecycle.Errorf(unix.EINVAL, "the description is longer than %d characters", longest)
		}
		t.description = slices.Clone(unsafe.Slice(text, length))
		name := string(unsafe.Slice((*rune)(unsafe.Pointer(text)), length))
		managed := t.managed
		if self := callerOf(step).Self(); self != nil && t.key == uint64(local.key) {
			managed = lifecycle.Handle(self.Handle())
		}
		t.whileRunning(func() {
			lifecycle.Rename(managed, cut(name, lifecycle.MaxName))
			showName(int(t.id), name)
		})
		return nil
	})
}

// cut keeps whole characters.
func cut(text string, bytes int) string { return strings.ToValidUTF8(text[:min(len(text), bytes)], "") }

// showName leaves the main thread alone, whose name is that of the process.
func showName(tid int, name string) {
	if tid == os.Getpid() {
		return
	}
	// Package os would start Go's poller, whose descriptors the host would then have for good.
	if fd, err := unix.Open(fmt.Sprintf("/proc/self/task/%d/comm", tid), unix.O_WRONLY|unix.O_CLOEXEC, 0); err == nil {
		_, _ = unix.Write(fd, []byte(cut(name, 15)+"\x00"))
		_ = unix.Close(fd)
	}
}

//export tsGoWin32Description
func tsGoWin32Description(step *C.ts_step, local *C.ts_win32_locals, h uintptr, out **C.wchar_t) {
	with(step, local, h, func(t *thread) error {
		if out == nil {
			return errNull("the place for the description")
		}
		if *out = (*C.wchar_t)(C.calloc(C.size_t(len(t.description)+1), C.sizeof_wchar_t)); *out == nil {
			return lifecycle.Errorf(unix.ENOMEM, "no memory for the description")
		}
		copy(unsafe.Slice(*out, len(t.description)), t.description)
		return nil
	})
}
