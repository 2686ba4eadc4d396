// Package crtstate owns the per-thread C-runtime block, the crt_* functions that work on it, and
// the thread's last-error text.
//
// The work is C, because crt_* never enters Go. Functions that speak of the calling thread assume
// a goroutine that is locked to it, as one inside a call from C is. The compatibility promise does
// not cover this package.
package crtstate

// #cgo CFLAGS: -I${SRCDIR}/../include -I${SRCDIR}/../internal/abi -D_GNU_SOURCE -fvisibility=hidden
// #include "threadshim.h"
// #include "ts_state.h"
import "C"

import (
	"errors"
	"fmt"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	_ "github.com/threadshim/threadshim/include"      // for its headers
	_ "github.com/threadshim/threadshim/internal/abi" // for its headers
)

// Block is one thread's C-runtime state, in C memory.
type Block C.ts_state

// New makes a block for a thread that is yet to start, or returns nil if there is no memory. The
// block takes the locale over only if it could be made.
func New(locale Locale) *Block { return (*Block)(C.ts_state_new(locale.c)) }

// Free frees a block whose thread is dead or never started.
func (b *Block) Free() { C.ts_state_free((*C.ts_state)(b)) }

// Errno returns the errno of the block's thread, whose memory must still exist.
func (b *Block) Errno() unix.Errno {
	location := atomic.LoadPointer((*unsafe.Pointer)(unsafe.Pointer(&b.errno_location)))
	if location == nil {
		return 0
	}
	return unix.Errno(atomic.LoadInt32((*int32)(location)))
}

// SetErrno sets the errno of the block's thread, which must be the calling one.
func (b *Block) SetErrno(code unix.Errno) { *b.errno_location = C.int(code) }

// LocaleLabel names the thread's own locale for a report, or is "" if it follows the global one.
func (b *Block) LocaleLabel() string {
	label := b.locale_label // the thread may be changing it
	return unix.ByteSliceToString(unsafe.Slice((*byte)(unsafe.Pointer(&label)), len(label)))
}

// SetLocale is crt_setlocale for LC_ALL on the calling thread. A nil name only asks.
func SetLocale(name *string) (string, error) {
	var text *byte
	if name != nil {
		var err error
		if text, err = unix.BytePtrFromString(*name); err != nil {
			return "", fmt.Errorf("locale %q: %w", *name, err)
		}
	}
	now := C.crt_setlocale(C.LC_ALL, (*C.char)(unsafe.Pointer(text)))
	if now == nil {
		return "", errors.New(C.GoString(C.ts_error_get()))
	}
	return C.GoString(now), nil
}

// Locale is a libc locale object. The zero value stands for the global locale.
type Locale struct{ c C.locale_t }

// OpenLocale loads the named locale. The error is EINVAL if it is not installed, or ENOMEM.
func OpenLocale(name string) (Locale, error) {
	text, err := unix.BytePtrFromString(name)
	if err != nil {
		return Locale{}, err
	}
	var locale C.locale_t
	if code := C.ts_locale_open(&locale, C.LC_ALL_MASK, (*C.char)(unsafe.Pointer(text)), nil); code != 0 {
		return Locale{}, unix.Errno(code)
	}
	return Locale{locale}, nil
}

// Free frees a locale that nothing has taken over.
func (l Locale) Free() {
	if l.c != nil {
		C.freelocale(l.c)
	}
}

// LocaleScope remembers the locale that a thread had before Locale.Enter. The zero value stands
// for a scope that changed nothing.
type LocaleScope struct{ owned, installed uintptr }

// Enter hands the locale to the calling thread until the scope is left.
func (l Locale) Enter() LocaleScope {
	if l.c == nil {
		return LocaleScope{}
	}
	scope := C.ts_locale_save()
	C.ts_locale_use(l.c)
	return LocaleScope{uintptr(scope.owned), uintptr(scope.installed)}
}

// Leave gives the calling thread its earlier locale back.
func (s LocaleScope) Leave() {
	if s.installed != 0 {
		C.ts_locale_restore(C.ts_locale_scope{owned: C.uintptr_t(s.owned), installed: C.uintptr_t(s.installed)})
	}
}

// SetLastError sets what thread_last_error returns on the calling thread.
func SetLastError(text string) {
	C.ts_error_text(0, (*C.char)(unsafe.Pointer(unsafe.StringData(text))), C.int(len(text)))
}

// Counts returns how many blocks exist now, the most at once, and all that were ever made.
func Counts() (live, peak, total uint64) {
	load := func(n *C.uint64_t) uint64 { return atomic.LoadUint64((*uint64)(n)) }
	return load(&C.ts_states.live), load(&C.ts_states.peak), load(&C.ts_states.total)
}
