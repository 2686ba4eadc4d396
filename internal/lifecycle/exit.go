package lifecycle

import (
	"cmp"

	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/cshim"
)

func init() { cshim.Hooks.MainExits = mainExits }

// RequestExit asks the group's owner to exit; see thread_request_exit.
func RequestExit(c *cshim.Caller, h Handle, code int) cshim.Step {
	return inGroup(c, h, func(_ *Thread, g *Group) cshim.Step {
		return g.requestExit(c, code, func(cshim.Reply) cshim.Step { return finish(nil) })
	})
}

// requestExit is called with the lock held, and so is then.
func (g *Group) requestExit(c *cshim.Caller, code int, then cshim.Then) cshim.Step {
	if g.exitRequested {
		return then(cshim.Reply{})
	}
	g.exitRequested, g.exitCode = true, code
	g.changed.fire()
	if g.OnExitRequest.Fn != 0 {
		g.hold()
		unlock()
		return cshim.Notify(g.OnExitRequest, code, func(r cshim.Reply) cshim.Step {
			lock()
			g.letGo()
			return then(r)
		})
	}
	if g.governed {
		return then(cshim.Reply{})
	}
	return g.exitProcess(c, code, then)
}

// exiter is the bell of the thread that ends the process. If two called exit, one would cut the
// other's atexit handlers short, and their codes would race.
var exiter *cshim.Bell

// exitProcess runs the exit hooks and calls exit, unless another thread has set out to. It is
// called with the lock held, and so is then.
func (g *Group) exitProcess(c *cshim.Caller, code int, then cshim.Then) cshim.Step {
	if exiter = cmp.Or(exiter, c.Bell()); exiter != c.Bell() {
		return then(cshim.Reply{})
	}
	return g.exitAtOnce(c, func(cshim.Reply) cshim.Step {
		unlock()
		return cshim.Exit(code)
	})
}

// mainExits is thread_exit or thread_fail on the process's main thread.
func mainExits(c *cshim.Caller, failed bool) cshim.Step {
	lock()
	g := defaultGroup
	var never event
	var awaitExit cshim.Then
	awaitExit = func(cshim.Reply) cshim.Step { return never.await(c, cshim.Forever, awaitExit) }
	exit := func(code int) cshim.Step {
		if !g.exitRequested {
			g.exitRequested, g.exitCode = true, code
		}
		return g.exitProcess(c, g.exitCode, awaitExit)
	}
	if failed {
		return exit(1)
	}
	s := &shutdown{caller: c, group: g, patience: &Patience{Deadline: cshim.Forever}, yieldsToExit: true}
	s.then = func(cshim.Reply, error) cshim.Step { return exit(0) }
	return s.begin()
}

// mainRun is one call of thread_run_main.
type mainRun struct {
	caller   *cshim.Caller
	self     *Thread // nil unless the caller is managed
	group    *Group
	ownGroup bool
	primary  *Thread
	code     *int32
}

// RunMain runs a primary thread and stores its group's exit code; see thread_run_main.
func RunMain(c *cshim.Caller, spec Spec, code *int32) cshim.Step {
	m := &mainRun{caller: c, code: code, ownGroup: spec.Group == 0}
	lock()
	m.self = threadOf(c.Self())
	if err := m.govern(&spec.Options); err != nil {
		return finish(err)
	}
	unlock()
	spec.role, spec.group = Primary, m.group
	return create(c, spec, new(Handle), func(t *Thread, err error) cshim.Step {
		lock()
		if m.primary = t; t == nil {
			m.group.governed = false
			return m.leave(err)
		}
		watch(t)
		return m.next(cshim.Reply{})
	})
}

func (m *mainRun) govern(options *Options) (err error) {
	if options.Flags&(AutoRelease|Suspended) != 0 {
		return Errorf(unix.EINVAL, "a primary thread cannot be auto-released or suspended")
	}
	if m.ownGroup {
		m.group = newGroup(GroupOptions{Name: options.Name})
	} else if m.group, err = find[*Group](options.Group); err != nil {
		return err
	}
	if m.group.closed {
		return m.group.errClosed()
	}
	if m.group.hasPrimary {
		return Errorf(unix.EBUSY, "%v already has a primary thread", m.group)
	}
	m.group.governed, m.group.hasPrimary = true, true
	m.group.hold()
	return nil
}

// next is called with the lock held, as are the methods below.
func (m *mainRun) next(r cshim.Reply) cshim.Step {
	g := m.group
	switch {
	case r.Abandoned:
		return m.leave(nil)
	case g.exitRequested:
		return m.exit(g.exitCode)
	case m.primary.over:
		return m.shutDown()
	case m.self.canLend():
		return m.self.lendPlace(m.caller, func(r cshim.Reply, _ error) cshim.Step { return m.next(r) })
	}
	return g.changed.await(m.caller, cshim.Forever, m.next)
}

func (m *mainRun) shutDown() cshim.Step {
	g := m.group
	s := &shutdown{caller: m.caller, self: m.self, group: g, patience: &Patience{Deadline: cshim.Forever}, yieldsToExit: true}
	s.then = func(r cshim.Reply, _ error) cshim.Step { // whoever is left does not hold an exit up
		switch {
		case r.Abandoned:
			return m.leave(nil)
		case g.exitRequested:
			return m.exit(g.exitCode)
		case m.primary.failed() || m.primary.outcome == cshim.Cancelled:
			return m.exit(1)
		}
		return m.exit(int(m.primary.result))
	}
	return s.begin()
}

func (m *mainRun) exit(code int) cshim.Step {
	*m.code = int32(code)
	return m.group.exitAtOnce(m.caller, func(cshim.Reply) cshim.Step { return m.leave(nil) })
}

func (m *mainRun) leave(err error) cshim.Step {
	m.self.takePlaceBack()
	m.group.hasPrimary = false
	if m.primary != nil {
		m.primary.joining = false
		release(m.primary)
	}
	if m.ownGroup && registry.records[m.group.handle] != nil {
		m.group.release()
	}
	m.group.letGo()
	return finish(err)
}
