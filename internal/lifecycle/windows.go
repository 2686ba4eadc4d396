package lifecycle

import (
	"cmp"

	"github.com/threadshim/threadshim/cshim"
)

// windowsHandle keeps the place of an object that the Windows layer owns, so that it is counted
// among the handles and refused as one of another kind.
type windowsHandle struct{}

func (windowsHandle) kind() string { return "Windows object" }

// HoldWindowsHandle takes a handle from the sequence, until DropWindowsHandle.
func HoldWindowsHandle() Handle {
	lock()
	defer unlock()
	h := nextHandle()
	registry.records[h] = windowsHandle{}
	return h
}

// DropWindowsHandle makes the handle stale.
func DropWindowsHandle(h Handle) {
	lock()
	defer unlock()
	delete(registry.records, h)
}

// ReleaseAndFollow gives up the handle of a thread that the caller owns, and runs fn as OnEnd does.
// Unless somebody waits for the thread or calls Watch, that is on the reaper's next round.
func ReleaseAndFollow(h Handle, fn func(cshim.Outcome, uintptr)) {
	_ = with(h, func(t *Thread) error {
		tell := func() { fn(t.outcome, t.result) }
		if t.over {
			registry.toRun = append(registry.toRun, tell)
		} else {
			t.onEnd = append(t.onEnd, tell)
		}
		release(t)
		return nil
	})
}

// Watch has a thread's end noticed at once. It does nothing if the thread has ended.
func Watch(h Handle) {
	_ = with(h, func(t *Thread) error {
		watch(t)
		return nil
	})
}

// Rename changes a thread's name in reports. It does nothing if the handle is stale.
func Rename(h Handle, name string) {
	_ = with(h, func(t *Thread) error {
		if t.name = name; t.native != nil {
			t.native.SetName(name)
		}
		return nil
	})
}

// StackSizeFor returns the stack size of a thread that the caller starts with default options.
func StackSizeFor(c *cshim.Caller) (uintptr, error) {
	lock()
	g, _ := groupFor(threadOf(c.Self()), 0) // there always is a current group
	options := Options{StackSize: g.Defaults.StackSize}
	unlock()
	err := options.fillFromEnvironment()
	return cmp.Or(options.StackSize, cshim.DefaultStackSize()), err
}
