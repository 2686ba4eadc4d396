package win32

// #include "win32.h"
import "C"

import (
	"errors"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/cshim"
	"github.com/threadshim/threadshim/internal/lifecycle"
)

// object is what a handle names. Its methods need the lock. The thread that they get is the
// waiter's, and is nil unless the wait includes a mutex.
type object interface {
	kind() string
	line() *queue
	ready(*thread) bool
	// take is the effect of a successful wait, and reports whether it found a mutex abandoned.
	take(*thread) bool
	// giveBack undoes take, for a waiter that was cancelled before it could return.
	giveBack(abandoned bool)
}

// queue holds an object's waiters, the earliest first.
type queue struct{ waiters []*wait }

func (q *queue) line() *queue { return q }

// offer hands an object that has become ready to its waiters. They have it before they wake, so
// an event that is set and reset at once still releases them.
func offer(o object) {
	q := o.line()
	for i := 0; i < len(q.waiters) && o.ready(q.waiters[i].self); {
		w := q.waiters[i]
		if !w.try() {
			i++
			continue
		}
		w.leave()
		w.bell.Set()
		later(w.bell.Wake)
	}
}

// wait is one call of WaitForMultipleObjects.
type wait struct {
	bell     *cshim.Bell
	self     *thread
	objects  []object
	all      bool
	deadline cshim.Deadline
	out      *C.DWORD

	taken     []object
	first     int    // the index of taken[0]
	abandoned uint64 // a bit for each of taken
}

//export tsGoWin32Wait
func tsGoWin32Wait(step *C.ts_step, local *C.ts_win32_locals, list *uintptr, count C.DWORD, all bool, ms C.DWORD, out *C.DWORD) {
	c := &caller{callerOf(step), local}
	w := &wait{bell: c.Bell(), all: all, deadline: cshim.Forever, out: out}
	if ms != C.INFINITE {
		w.deadline = cshim.After(time.Duration(ms) * time.Millisecond)
	}
	switch {
	case count == 0 || count > C.MAXIMUM_WAIT_OBJECTS:
		c.Answer(cshim.Done(lifecycle.Errorf(unix.EINVAL, "a wait takes 1 to 64 handles, not %d", count)))
	case list == nil:
		c.Answer(cshim.Done(errNull("the list of handles")))
	default:
		c.Answer(w.begin(c, unsafe.Slice(list, count)))
	}
}

func (w *wait) resolve(c *caller, list []uintptr) error {
	w.objects = make([]object, len(list))
	for i, h := range list {
		o, err := find[object](c, h)
		if err != nil {
			return err
		}
		if w.all && slices.Contains(w.objects[:i], o) {
			return lifecycle.Errorf(unix.EINVAL, "handle %d names an object that is already in this wait for all", int(h))
		}
		if _, isMutex := o.(*mutex); isMutex {
			w.self = c.owner()
		}
		w.objects[i] = o
	}
	return nil
}

func (w *wait) begin(c *caller, list []uintptr) cshim.Step {
	mu.Lock()
	if err := w.resolve(c, list); err != nil {
		unlock()
		return cshim.Done(err)
	}
	t, _ := w.objects[0].(*thread)
	if t == nil || t.ended || len(list) > 1 || w.deadline != cshim.Forever {
		return w.enlist()
	}
	unlock()
	if t.key == uint64(c.local.key) {
		return cshim.Done(lifecycle.Errorf(unix.EDEADLK, "a thread cannot wait for itself"))
	}
	// Joining the pthread is the quickest way to learn of its end. A thread that has ended meanwhile,
	// or that we did not create, has no record there.
	return lifecycle.Wait(c.Caller, t.managed, cshim.Forever).AndThen(func(r cshim.Reply, err error) cshim.Step {
		if r.Abandoned || errors.Is(err, unix.EDEADLK) {
			return cshim.Done(err)
		}
		mu.Lock()
		return w.enlist()
	})
}

// enlist is called with the lock held and releases it, as finish does.
func (w *wait) enlist() cshim.Step {
	if w.try() {
		return w.finish()
	}
	for _, o := range w.objects {
		if t, ok := o.(*thread); ok {
			t.watch()
		}
	}
	if w.deadline.Passed() {
		return w.finish()
	}
	for _, o := range w.objects {
		o.line().waiters = append(o.line().waiters, w)
	}
	w.bell.Reset()
	unlock()
	return cshim.Park(w.deadline, w.woken)
}

func (w *wait) woken(r cshim.Reply) cshim.Step {
	mu.Lock()
	if w.taken == nil {
		w.leave()
	}
	if r.Abandoned {
		for i, o := range w.taken {
			o.giveBack(w.abandoned>>i&1 != 0)
		}
		for _, o := range w.taken {
			offer(o)
		}
	}
	return w.finish()
}

func (w *wait) finish() cshim.Step {
	unlock()
	switch {
	case w.taken == nil:
		*w.out = C.WAIT_TIMEOUT
	case w.abandoned != 0:
		*w.out = C.WAIT_ABANDONED_0 + C.DWORD(w.first)
	default:
		*w.out = C.WAIT_OBJECT_0 + C.DWORD(w.first)
	}
	return cshim.Done(nil)
}

// try takes what the wait is for, if that is there now.
func (w *wait) try() bool {
	if w.all {
		if slices.ContainsFunc(w.objects, func(o object) bool { return !o.ready(w.self) }) {
			return false
		}
		w.taken = w.objects
	} else {
		first := slices.IndexFunc(w.objects, func(o object) bool { return o.ready(w.self) })
		if first < 0 {
			return false
		}
		w.first, w.taken = first, w.objects[first:first+1]
	}
	for i, o := range w.taken {
		if o.take(w.self) {
			w.abandoned |= 1 << i
		}
	}
	return true
}

func (w *wait) leave() {
	for _, o := range w.objects {
		q := o.line()
		if i := slices.Index(q.waiters, w); i == 0 { // the usual case, which must not move the rest
			q.waiters[0], q.waiters = nil, q.waiters[1:]
		} else {
			q.waiters = slices.Delete(q.waiters, i, i+1)
		}
	}
}
