package win32

// #include "win32.h"
import "C"

import (
	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/internal/lifecycle"
)

// create is open for a new object.
func create(step *C.ts_step, named bool, out *uintptr, build func() (object, error)) {
	open(step, out, func() (object, error) {
		if named {
			return nil, lifecycle.Errorf(unix.ENOTSUP, "an object cannot have a name, which would share it between processes")
		}
		return build()
	})
}

type event struct {
	queue
	manual, set bool
}

func (*event) kind() string         { return "an event" }
func (e *event) ready(*thread) bool { return e.set }
func (e *event) giveBack(bool)      { e.set = e.set || !e.manual }

func (e *event) take(*thread) bool {
	e.set = e.manual
	return false
}

//export tsGoWin32NewEvent
func tsGoWin32NewEvent(step *C.ts_step, _ *C.ts_win32_locals, named, manual, set bool, out *uintptr) {
	create(step, named, out, func() (object, error) { return &event{manual: manual, set: set}, nil })
}

//export tsGoWin32SetEvent
func tsGoWin32SetEvent(step *C.ts_step, h uintptr, set bool) {
	with(step, nil, h, func(e *event) error {
		e.set = set
		offer(e)
		return nil
	})
}

type semaphore struct {
	queue
	count, maximum C.LONG
}

func (*semaphore) kind() string         { return "a semaphore" }
func (s *semaphore) ready(*thread) bool { return s.count > 0 }
func (s *semaphore) giveBack(bool)      { s.count = min(s.count, s.maximum-1) + 1 }

func (s *semaphore) take(*thread) bool {
	s.count--
	return false
}

//export tsGoWin32NewSemaphore
func tsGoWin32NewSemaphore(step *C.ts_step, _ *C.ts_win32_locals, named bool, count, maximum C.LONG, out *uintptr) {
	create(step, named, out, func() (object, error) {
		if maximum < 1 || count < 0 || count > maximum {
			return nil, lifecycle.Errorf(unix.EINVAL, "a semaphore cannot have the count %d and the maximum %d", count, maximum)
		}
		return &semaphore{count: count, maximum: maximum}, nil
	})
}

//export tsGoWin32ReleaseSemaphore
func tsGoWin32ReleaseSemaphore(step *C.ts_step, h uintptr, count C.LONG, earlier *C.LONG) {
	with(step, nil, h, func(s *semaphore) error {
		switch {
		case count < 1:
			return lifecycle.Errorf(unix.EINVAL, "a semaphore cannot be released %d times", count)
		case count > s.maximum-s.count:
			return lifecycle.Errorf(unix.EOVERFLOW, "%d more would take the semaphore from %d past its maximum of %d", count, s.count, s.maximum)
		case earlier != nil:
			*earlier = s.count
		}
		s.count += count
		offer(s)
		return nil
	})
}

type mutex struct {
	queue
	owner     *thread
	depth     int
	abandoned bool
}

func (*mutex) kind() string           { return "a mutex" }
func (m *mutex) ready(t *thread) bool { return m.owner == nil || m.owner == t }

func (m *mutex) take(t *thread) (abandoned bool) {
	if t.mutexes == nil {
		t.mutexes = map[*mutex]struct{}{}
	}
	t.mutexes[m] = struct{}{}
	abandoned = m.abandoned
	m.owner, m.abandoned = t, false
	m.depth++
	return abandoned
}

func (m *mutex) giveBack(abandoned bool) {
	if m.depth--; m.depth == 0 {
		delete(m.owner.mutexes, m)
		m.owner, m.abandoned = nil, abandoned
	}
}

func (t *thread) abandonMutexes() {
	for m := range t.mutexes {
		m.depth = 1
		m.giveBack(true)
		offer(m)
	}
}

//export tsGoWin32NewMutex
func tsGoWin32NewMutex(step *C.ts_step, local *C.ts_win32_locals, named, owned bool, out *uintptr) {
	create(step, named, out, func() (object, error) {
		m := &mutex{}
		if owned {
			m.take((&caller{callerOf(step), local}).owner())
		}
		return m, nil
	})
}

//export tsGoWin32ReleaseMutex
func tsGoWin32ReleaseMutex(step *C.ts_step, local *C.ts_win32_locals, h uintptr) {
	with(step, local, h, func(m *mutex) error {
		if m.owner == nil || m.owner.key != uint64(local.key) {
			return lifecycle.Errorf(unix.ENOLCK, "this thread does not own the mutex")
		}
		m.giveBack(false)
		offer(m)
		return nil
	})
}
