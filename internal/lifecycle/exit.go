package lifecycle

import (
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
		g.shutdowns++ // keeps the handler from being released
		unlock()
		return cshim.Notify(g.OnExitRequest, code, func(r cshim.Reply) cshim.Step {
			lock()
			g.shutdowns--
			g.disposeIfUnused()
			return then(r)
		})
	}
	if g.governed {
		return then(cshim.Reply{})
	}
	return g.exitProcess(c, code)
}

// exitProcess is called with the lock held.
func (g *Group) exitProcess(c *cshim.Caller, code int) cshim.Step {
	return g.exitAtOnce(c, func(cshim.Reply) cshim.Step {
		unlock()
		return cshim.Exit(code)
	})
}

// exitAtOnce closes the group and runs its exit hooks, waiting for no thread. It is called with
// the lock held, and so is then.
func (g *Group) exitAtOnce(c *cshim.Caller, then cshim.Then) cshim.Step {
	g.close()
	g.finalizers.close()
	var next cshim.Then
	next = func(r cshim.Reply) cshim.Step {
		if len(g.exitHooks) > 0 {
			return g.runExitHook(c, next)
		}
		g.exitHooksRan = true
		return then(r)
	}
	return next(cshim.Reply{})
}

func mainExits(c *cshim.Caller, failed bool) cshim.Step {
	lock()
	if failed {
		return defaultGroup.exitProcess(c, 1)
	}
	s := &shutdown{caller: c, group: defaultGroup, patience: &Patience{Deadline: cshim.Forever}}
	s.then = func(cshim.Reply, error) cshim.Step {
		// The thread that made a request calls exit too, and two codes must not race.
		code := defaultGroup.exitCode
		defaultGroup.exitRequested = true
		unlock()
		return cshim.Exit(code)
	}
	return s.begin()
}

// mainRun is one call of thread_run_main.
type mainRun struct {
	caller   *cshim.Caller
	group    *Group
	ownGroup bool
	primary  *Thread
	code     *int32
}

// RunMain runs a primary thread and stores its group's exit code; see thread_run_main.
func RunMain(c *cshim.Caller, spec Spec, code *int32) cshim.Step {
	m := &mainRun{caller: c, code: code, ownGroup: spec.Group == 0}
	lock()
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
	return nil
}

// next is called with the lock held, as are the methods below.
func (m *mainRun) next(r cshim.Reply) cshim.Step {
	g := m.group
	switch {
	case r.Abandoned:
		return m.leave(nil)
	case g.exitRequested:
		return m.exit()
	case !m.primary.over:
		return g.changed.await(m.caller, cshim.Forever, m.next)
	}
	s := &shutdown{
		caller: m.caller, self: threadOf(m.caller.Self()), group: g,
		patience: &Patience{Deadline: cshim.Forever}, yieldsToExit: true,
	}
	s.then = func(r cshim.Reply, _ error) cshim.Step { // background threads do not hold an exit up
		if g.exitRequested && !r.Abandoned {
			return m.exit()
		}
		if *m.code = int32(m.primary.result); m.primary.outcome == cshim.Cancelled {
			*m.code = 1
		}
		return m.leave(nil)
	}
	return s.begin()
}

func (m *mainRun) exit() cshim.Step {
	*m.code = int32(m.group.exitCode)
	return m.group.exitAtOnce(m.caller, func(cshim.Reply) cshim.Step { return m.leave(nil) })
}

func (m *mainRun) leave(err error) cshim.Step {
	m.group.hasPrimary = false
	if m.primary != nil {
		m.primary.joining = false
		release(m.primary)
	}
	if m.ownGroup && registry.records[m.group.handle] != nil {
		m.group.release()
	}
	return finish(err)
}
