package capi

// #include <string.h>
// #include "threadshim.h"
import "C"

import (
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/cshim"
	"github.com/threadshim/threadshim/internal/lifecycle"
)

// maxStruct keeps a size field that was never set from sending us through the caller's memory.
const maxStruct = 4096

// usersPart checks a struct that starts with its own size, and returns the bytes of it that this
// version knows.
func usersPart[T any](user *T, name string) ([]byte, error) {
	if user == nil {
		return nil, errNull("the " + name)
	}
	size, known := uintptr(*(*uint32)(unsafe.Pointer(user))), unsafe.Sizeof(*user)
	switch {
	case size > maxStruct:
		return nil, lifecycle.Errorf(unix.E2BIG, "%s.size is %d, larger than any version's", name, size)
	case size == 0 || (size < known && size != 4 && size%8 != 0):
		return nil, lifecycle.Errorf(unix.EINVAL, "%s.size is %d, which no version has: use the struct's _INIT macro", name, size)
	}
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(user)), size)
	if size > known && slices.Max(bytes[known:]) != 0 {
		return nil, lifecycle.Errorf(unix.E2BIG, "%s.size is %d, and fields are set beyond the %d bytes that this version knows", name, size, known)
	}
	return bytes[:min(size, known)], nil
}

// scratch returns a zero T and its bytes. The collector does not scan it, so that its pointer
// fields may hold whatever a user put there.
func scratch[T any]() (*T, []byte) {
	var value *T
	words := make([]uint64, unsafe.Sizeof(*value)/8)
	return (*T)(unsafe.Pointer(&words[0])), unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), unsafe.Sizeof(*value))
}

// readStruct returns the user's struct at this version's size.
func readStruct[T any](user *T, name string) (*T, error) {
	part, err := usersPart(user, name)
	if err != nil || uintptr(len(part)) == unsafe.Sizeof(*user) {
		return user, err
	}
	whole, bytes := scratch[T]()
	copy(bytes, part)
	return whole, nil
}

// writeStruct has fill complete a struct, and copies as much of it as the user has room for.
func writeStruct[T any](user *T, name string, fill func(*T) error) error {
	part, err := usersPart(user, name)
	if err != nil {
		return err
	}
	whole, bytes := scratch[T]()
	if err := fill(whole); err != nil {
		return err
	}
	copy(part[4:], bytes[4:])
	return nil
}

// asInteger gives access to a pointer field without showing its value to the collector.
func asInteger[P any](field *P) *uintptr { return (*uintptr)(unsafe.Pointer(field)) }

// goString copies at most limit bytes of a C string, which may be NULL.
func goString(text *C.char, limit int) string {
	if text == nil {
		return ""
	}
	return C.GoStringN(text, C.int(C.strnlen(text, C.size_t(limit))))
}

// putString fills a zeroed char array, cutting the text to leave a NUL.
func putString(field []C.char, text string) {
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&field[0])), len(field)-1), text)
}

func readOptions(user *C.thread_options) (lifecycle.Options, error) {
	if user == nil {
		return lifecycle.Options{}, nil
	}
	c, err := readStruct(user, "thread_options")
	if err != nil {
		return lifecycle.Options{}, err
	}
	options := lifecycle.Options{
		Flags:     lifecycle.Flags(c.flags),
		Name:      goString(c.name, lifecycle.MaxName+1),
		StackSize: uintptr(c.stack_size),
		GuardSize: uintptr(c.guard_size),
		Group:     lifecycle.Handle(c.group),
	}
	if c.locale != nil {
		options.Locale = new(C.GoString(c.locale))
	}
	if a := c.allocator; a != nil {
		options.Allocator = &cshim.Allocator{
			AllocateFn: *asInteger(&a.allocate), FreeFn: *asInteger(&a.free), Context: *asInteger(&a.context),
		}
	}
	return options, nil
}

func readGroupOptions(user *C.thread_group_options) (options lifecycle.GroupOptions, err error) {
	if user == nil {
		return options, nil
	}
	c, err := readStruct(user, "thread_group_options")
	if err != nil {
		return options, err
	}
	if unknown := c.flags &^ C.THREAD_GROUP_EXIT_ON_FAILURE; unknown != 0 {
		return options, lifecycle.Errorf(unix.EINVAL, "unknown group flags %#x", unknown)
	}
	grace := min(c.grace_ms, maxMilliseconds)
	if grace == C.THREAD_FOREVER {
		grace = maxMilliseconds
	}
	context := *asInteger(&c.context)
	options = lifecycle.GroupOptions{
		Name:          goString(c.name, lifecycle.MaxName+1),
		MaxThreads:    int(c.max_threads),
		MaxHelpers:    int(c.max_helpers),
		Grace:         time.Duration(max(grace, -1)) * time.Millisecond,
		ExitOnFailure: c.flags&C.THREAD_GROUP_EXIT_ON_FAILURE != 0,
		OnStart:       callback(*asInteger(&c.on_start), context),
		OnEnd:         callback(*asInteger(&c.on_end), context),
		OnExitRequest: callback(*asInteger(&c.on_exit_request), context),
	}
	options.Defaults, err = readOptions(c.defaults)
	return options, err
}
