package lifecycle

import (
	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/crtstate"
)

// scope is one membership of a thread in a group: the one it was created in, or an attach.
type scope struct {
	thread     *Thread
	group      *Group
	outer      *scope
	background bool
	// enters marks the thread's outermost scope in this group, which counts against the cap and
	// gets the group's hooks.
	enters      bool
	endHookDue  bool
	attaches    int // how many of this scope and those outside it are attaches
	locale      crtstate.LocaleScope
	memberPlace int
}

func (s *scope) place() *int { return &s.memberPlace }

func (s *scope) counts() bool { return s.enters && s.thread.role != Helper }

// scopeIn returns the thread's innermost scope in the group, or nil. The thread may be nil.
func (t *Thread) scopeIn(g *Group) *scope {
	if t == nil {
		return nil
	}
	s := t.scope
	for s != nil && s.group != g {
		s = s.outer
	}
	return s
}

// admits reports why the group cannot take a thread, which is nil if it is yet to be made.
func (g *Group) admits(t *Thread) error {
	switch {
	case g.closed:
		return g.errClosed()
	case g.MaxThreads > 0 && g.counted >= g.MaxThreads && t.scopeIn(g) == nil:
		return Errorf(unix.EAGAIN, "%v is at its cap of %d threads", g, g.MaxThreads)
	}
	return nil
}

func (t *Thread) openScope(g *Group, background bool) *scope {
	s := &t.first
	if t.scope != nil {
		s = &scope{outer: t.scope, attaches: t.scope.attaches}
	}
	s.thread, s.group, s.background, s.enters = t, g, background, t.scopeIn(g) == nil
	t.scope = s
	g.members.add(s)
	if s.counts() {
		g.counted++
	}
	if g.shutdowns > 0 {
		watch(t)
	}
	t.scopeChanged()
	return s
}

func (t *Thread) closeScope() {
	s := t.scope
	t.scope = s.outer
	s.group.members.remove(s)
	if s.counts() {
		s.group.counted--
	}
	s.group.changed.fire()
	s.group.disposeIfUnused()
	t.scopeChanged()
}

func (t *Thread) scopeChanged() {
	if t.native != nil {
		t.native.SetOffLanes(t.role == Helper || t.scope.group != defaultGroup)
		t.updateStop()
	}
}
