package lifecycle

import (
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/cshim"
)

// shutdown is one caller's way through shutting a group down. Each time that it wakes it checks
// all stages from the first, so several can be under way, and one can start where another gave up.
type shutdown struct {
	caller   *cshim.Caller
	self     *Thread // nil unless the caller is managed
	group    *Group
	patience *Patience
	// yieldsToExit ends the shutdown as soon as an exit is requested.
	yieldsToExit bool
	then         func(cshim.Reply, error) cshim.Step

	backgroundGrace, helperGrace cshim.Deadline // 0 until that stage is reached
}

// leastHelperGrace is for helpers that have only to end, however short their group's grace is.
const leastHelperGrace = time.Second

// shutdowns holds those that are under way.
var shutdowns []*shutdown

// recheckShutdowns has them look for a deadlock. Call it when a thread begins to wait without limit.
func recheckShutdowns() {
	for _, s := range shutdowns {
		if s.self != nil {
			s.group.changed.fire()
		}
	}
}

// Shutdown shuts a group down; see thread_group_shutdown.
func Shutdown(c *cshim.Caller, h Handle, patience *Patience) cshim.Step {
	return inGroup(c, h, func(self *Thread, g *Group) cshim.Step {
		then := func(_ cshim.Reply, err error) cshim.Step { return finish(err) }
		return (&shutdown{caller: c, self: self, group: g, patience: patience, then: then}).begin()
	})
}

// begin is called with the lock held, as are the methods below and then.
func (s *shutdown) begin() cshim.Step {
	g := s.group
	g.hold()
	g.shutdowns++
	g.gatherMembers()
	shutdowns = append(shutdowns, s)
	for _, member := range g.members {
		watch(member.thread)
	}
	if s.self.scopeIn(g) != nil {
		g.waiting = append(g.waiting, s.self)
		g.changed.fire()
	}
	return s.next(cshim.Reply{})
}

func (s *shutdown) leave(r cshim.Reply, err error) cshim.Step {
	g := s.group
	s.self.takePlaceBack()
	g.waiting, shutdowns = withoutOne(g.waiting, s.self), withoutOne(shutdowns, s)
	g.shutdowns--
	g.letGo()
	return s.then(r, err)
}

func (s *shutdown) next(r cshim.Reply) cshim.Step {
	g := s.group
	if r.Abandoned || (s.yieldsToExit && g.exitRequested) {
		return s.leave(r, nil)
	}
	if slices.ContainsFunc(g.members, s.isForeground) {
		if s.self != nil && s.patience.Deadline == cshim.Forever && slices.ContainsFunc(g.members, s.waitsForCaller) {
			return s.leave(r, Errorf(unix.EDEADLK, "%v: foreground threads wait for the caller: %s", g, s.names(s.waitsForCaller)))
		}
		return s.wait(func() string { return "foreground threads still run: " + s.names(s.isForeground) })
	}
	if !g.closed {
		g.close()
		return s.next(r)
	}
	if slices.ContainsFunc(g.members, s.isBackground) && s.inGrace(&s.backgroundGrace, g.Grace) {
		return s.park(s.backgroundGrace)
	}
	if g.finalizers.pending() > 0 && !s.self.finalizesFor(g) {
		return s.drainFinalizers()
	}
	g.finalizers.close()
	// Helpers end first, so that the exit hooks can take away what the end hook uses.
	if slices.ContainsFunc(g.members, s.isLeaving) && s.inGrace(&s.helperGrace, max(g.Grace, leastHelperGrace)) {
		return s.park(s.helperGrace)
	}
	if g.anotherIsInExitHook(s.caller) {
		return s.wait(func() string { return "another thread is still in an exit hook" })
	}
	if len(g.exitHooks) > 0 {
		return g.runExitHook(s.caller, s.next)
	}
	g.exitHooksRan = true
	if slices.ContainsFunc(g.members, s.isOther) {
		return s.leave(r, Errorf(unix.EBUSY, "%v: background threads still run: %s", g, s.names(s.isOther)))
	}
	return s.leave(r, nil)
}

func (s *shutdown) wait(whoIsLeft func() string) cshim.Step {
	if s.patience.Deadline.Passed() {
		return s.leave(cshim.Reply{}, Errorf(unix.ETIMEDOUT, "%v: %s", s.group, whoIsLeft()))
	}
	return s.park(cshim.Forever)
}

func (s *shutdown) park(limit cshim.Deadline) cshim.Step {
	if s.self.canLend() {
		return s.self.lendPlace(s.caller, func(r cshim.Reply, _ error) cshim.Step { return s.next(r) })
	}
	return s.patience.await(s.caller, &s.group.changed, limit, s.next)
}

func (s *shutdown) drainFinalizers() cshim.Step {
	finalizers := &s.group.finalizers
	if !finalizers.needsHelper() {
		return s.wait(func() string { return "finalizers are still pending on " + s.names(s.isFinalizer) })
	}
	return finalizers.staff(s.caller, func(r cshim.Reply, err error) cshim.Step {
		if err != nil {
			return s.leave(r, err)
		}
		return s.next(r)
	})
}

func (s *shutdown) inGrace(grace *cshim.Deadline, length time.Duration) bool {
	if *grace == 0 {
		*grace = cshim.After(length)
	}
	return !grace.Earlier(s.patience.Deadline).Passed()
}

// isOther leaves the caller out. If it is a member, so are the others that are shutting down.
func (s *shutdown) isOther(m *scope) bool {
	waiting := s.group.waiting
	return !slices.Contains(waiting, m.thread) || !slices.Contains(waiting, s.self)
}

func (s *shutdown) isForeground(m *scope) bool {
	return !m.background && m.thread.state != StateSuspended && s.isOther(m)
}

func (s *shutdown) waitsForCaller(m *scope) bool {
	for f := m.thread.waitsFor; f != nil; f = f.waitsFor {
		if f == &s.self.fate || (s.self.job() != nil && f == &s.self.job().fate) {
			return s.isForeground(m)
		}
	}
	return false
}

func (s *shutdown) isFinalizer(m *scope) bool { return m.thread.finalizesFor(s.group) }

func (s *shutdown) isBackground(m *scope) bool { return s.isOther(m) && !s.isFinalizer(m) }

// isLeaving picks the helpers that have no job to get stuck in.
func (s *shutdown) isLeaving(m *scope) bool {
	return s.isOther(m) && m.thread.worker != nil && m.thread.worker.job == nil
}

func (s *shutdown) names(picks func(*scope) bool) string {
	const most = 20
	var names []string
	for _, m := range s.group.members {
		if !picks(m) || slices.Contains(names, m.thread.String()) {
			continue
		}
		if len(names) == most {
			return strings.Join(names, ", ") + " and more"
		}
		names = append(names, m.thread.String())
	}
	return strings.Join(names, ", ")
}

// close admits no more threads or calls, and asks those that are left to stop.
func (g *Group) close() {
	if g.closed {
		return
	}
	g.closed = true
	for _, m := range g.members {
		if t := m.thread; t.state == StateSuspended {
			t.state = StateRunning
			t.native.Drop()
			m.background = false // it is about to end, and worth waiting for
		}
	}
	g.requestStop()
	g.calls.discardQueue()
	g.calls.close()
	g.changed.fire()
}
