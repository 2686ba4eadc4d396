package lifecycle

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/cshim"
)

func init() { cshim.Hooks.DetachAll = detachAll }

var mainTID = int32(os.Getpid())

// Attach opens a scope on the calling thread, and adopts the thread if it is not managed yet.
func Attach(c *cshim.Caller, options Options, origin uintptr) cshim.Step {
	if err := options.checkForAttach(); err != nil {
		return cshim.Done(err)
	}
	prepareAttach()
	lock()
	t := threadOf(c.Self())
	g, err := groupWithRoom(t, options.Group, t)
	if err != nil {
		return finish(err)
	}
	options.fillForAttach(&g.Defaults)
	locale, err := options.openLocale()
	if err != nil {
		return finish(err)
	}
	if t == nil {
		if t = adopt(options.Name, origin); t == nil {
			locale.Free()
			return finish(errNoMemory)
		}
	}
	s := t.openScope(g, options.Flags&Foreground == 0)
	s.attaches++
	s.locale, s.endHookDue = locale.Enter(), s.enters && g.OnEnd.Fn != 0
	t.native.SetScopes(s.attaches)
	unlock()
	if s.enters && g.OnStart.Fn != 0 {
		return cshim.Hook(g.OnStart, func(cshim.Reply) cshim.Step { return cshim.Done(nil) })
	}
	return cshim.Done(nil)
}

// groupWithRoom is groupFor, for a group that admits the thread. It may release the lock meanwhile.
func groupWithRoom(self *Thread, h Handle, newcomer *Thread) (*Group, error) {
	g, err := groupFor(self, h)
	if err != nil {
		return nil, err
	}
	if g.admits(newcomer) != nil && !g.closed { // dead threads count until they are reclaimed
		unlock()
		reclaimDead(everyThread)
		lock()
	}
	return g, g.admits(newcomer)
}

func adopt(name string, origin uintptr) *Thread {
	native := cshim.Adopt(uint64(nextHandle()), name)
	if native == nil {
		return nil
	}
	t := attachedThread(native, origin)
	t.register()
	return t
}

func attachedThread(native *cshim.Thread, origin uintptr) *Thread {
	low, high := native.Stack()
	t := &Thread{name: native.Name(), role: Attached, state: StateRunning, origin: origin, native: native, stackSize: high - low}
	t.handle, t.released = Handle(native.Handle()), true
	if _, t.tid = native.IDs(); t.tid == mainTID {
		t.role = Main
	}
	return t
}

// Detach closes the calling thread's innermost scope.
func Detach(c *cshim.Caller) cshim.Step {
	lock()
	t := threadOf(c.Self())
	if t == nil || t.scope.attaches == 0 {
		return finish(Errorf(unix.EINVAL, "this thread has no attach to undo"))
	}
	return t.detach(c, func(cshim.Reply) cshim.Step {
		if t.over && t.first.group == defaultGroup {
			attachingLane(c).openForAttach()
		}
		return finish(nil)
	})
}

// detach runs the innermost scope's callbacks and closes it. It is called with the lock held, and
// so is then.
func (t *Thread) detach(c *cshim.Caller, then cshim.Then) cshim.Step {
	s := t.scope
	last := s.outer == nil
	// A callback may end the thread, which leaves the rest to the exit funnel, or detach it.
	again := func() cshim.Then {
		return func(r cshim.Reply) cshim.Step {
			if r.Abandoned || s.memberPlace == 0 {
				return then(r)
			}
			return t.detach(c, then)
		}
	}
	switch {
	case last && t.native.HasEndings():
		unlock()
		return cshim.RunEndings(locked(again()))
	case s.endHookDue:
		s.endHookDue = false
		unlock()
		return cshim.Hook(s.group.OnEnd, locked(again()))
	case last && t.native.Failed():
		t.fail(cshim.Failed, "")
		t.native.SetFailed(false)
		return t.escalate(c, again())
	}
	s.locale.Leave()
	if last {
		cshim.Disown()
		t.end()
	} else {
		t.closeScope()
		t.native.SetScopes(t.scope.attaches)
	}
	return then(cshim.Reply{})
}

// detachAll closes the scopes that a thread left open.
func detachAll(c *cshim.Caller) cshim.Step {
	lock()
	t := threadOf(c.Self())
	var next cshim.Then
	next = func(r cshim.Reply) cshim.Step {
		if r.Abandoned || t.scope == nil || t.scope.attaches == 0 {
			return finish(nil)
		}
		return t.detach(c, next)
	}
	return next(cshim.Reply{})
}
