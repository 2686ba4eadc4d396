package lifecycle

import (
	"cmp"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/cshim"
)

// GroupOptions is thread_group_options. A zero field means the default.
type GroupOptions struct {
	Name                          string
	Defaults                      Options
	MaxThreads, MaxHelpers        int
	Grace                         time.Duration
	ExitOnFailure                 bool
	OnStart, OnEnd, OnExitRequest cshim.Callback
}

// Group is a set of threads that one owner shuts down together.
type Group struct {
	GroupOptions
	handle   Handle
	released bool
	holds    int // operations that still need its callbacks

	members bag[*scope]
	counted int   // against MaxThreads
	changed event // anything that a shutdown waits for

	calls, finalizers pool

	stopRequested bool
	closed        bool
	shutdowns     int // under way
	// waiting holds the members that are shutting the group down, so they do not wait for each other.
	waiting []*Thread

	exitHooks    []cshim.Callback
	hookRunners  []*cshim.Bell // of the threads that are in an exit hook
	exitHooksRan bool

	governed      bool // thread_run_main takes its exit requests
	hasPrimary    bool
	exitRequested bool
	exitCode      int
}

var defaultGroup = func() *Group {
	g := newGroup(GroupOptions{Name: "default"})
	registry.groups = 0
	return g
}()

func newGroup(options GroupOptions) *Group {
	g := &Group{GroupOptions: options, handle: nextHandle()}
	g.Grace = cmp.Or(g.Grace, time.Second)
	g.calls = pool{group: g, places: cmp.Or(g.MaxHelpers, max(4, 2*runtime.NumCPU()))}
	g.finalizers = pool{group: g, places: 1, finalizes: true}
	registry.records[g.handle] = g
	registry.groups++
	return g
}

func (*Group) kind() string { return "group" }

// String names the group in a message.
func (g *Group) String() string { return label("group", g.handle, g.Name) }

func (g *Group) errClosed() error { return Errorf(unix.ESHUTDOWN, "%v is shut down", g) }

// groupFor finds a group by its handle. Handle 0 is the current group of self, which may be nil.
func groupFor(self *Thread, h Handle) (*Group, error) {
	switch {
	case h != 0:
		return find[*Group](h)
	case self != nil:
		return self.scope.group, nil
	}
	return defaultGroup, nil
}

// inGroup takes the lock and goes on with the caller's record and the group. op must release it.
func inGroup(c *cshim.Caller, h Handle, op func(self *Thread, g *Group) cshim.Step) cshim.Step {
	lock()
	self := threadOf(c.Self())
	g, err := groupFor(self, h)
	if err != nil {
		return finish(err)
	}
	return op(self, g)
}

// NewGroup makes a group, which takes the hooks over.
func NewGroup(options GroupOptions) (Handle, error) {
	if err := options.check(); err != nil {
		return 0, err
	}
	lock()
	defer unlock()
	return newGroup(options).handle, nil
}

func (o *GroupOptions) check() error {
	switch {
	case len(o.Name) > MaxName:
		return Errorf(unix.EINVAL, "the group's name is longer than %d bytes", MaxName)
	case o.MaxThreads < 0 || o.MaxHelpers < 0 || o.Grace < 0:
		return Errorf(unix.EINVAL, "the group's caps and grace cannot be negative")
	case o.Defaults.Flags&(AutoRelease|Suspended) != 0 || o.Defaults.Group != 0:
		return Errorf(unix.EINVAL, "a group, auto-release and a suspended start cannot be defaults")
	}
	if err := o.Defaults.check(); err != nil {
		return err
	}
	locale, err := o.Defaults.openLocale()
	locale.Free()
	return err
}

// ReleaseGroup gives a group's handle up.
func ReleaseGroup(h Handle) error {
	if h == 0 || h == defaultGroup.handle {
		return Errorf(unix.EINVAL, "the default group cannot be released, and 0 is not a handle that you own")
	}
	return with(h, func(g *Group) error {
		g.release()
		return nil
	})
}

func (g *Group) release() {
	g.released = true
	delete(registry.records, g.handle)
	g.disposeIfUnused()
}

func (g *Group) hold() { g.holds++ }

func (g *Group) letGo() {
	g.holds--
	g.disposeIfUnused()
}

// disposeIfUnused lets go of a released group's callbacks once nothing can reach them.
func (g *Group) disposeIfUnused() {
	if !g.released || len(g.members) > 0 || g.holds > 0 || g.calls.starting+g.finalizers.starting > 0 {
		return
	}
	g.released, g.closed = false, true
	registry.groups--
	g.calls.discardQueue()
	g.finalizers.discardQueue()
	for _, hook := range append(g.exitHooks, g.OnStart, g.OnEnd, g.OnExitRequest) {
		hook.Release()
	}
	g.exitHooks = nil
}

// RequestGroupStop asks every thread of the group to stop, now and later.
func RequestGroupStop(c *cshim.Caller, h Handle) cshim.Step {
	return inGroup(c, h, func(_ *Thread, g *Group) cshim.Step {
		g.requestStop()
		return finish(nil)
	})
}

func (g *Group) requestStop() {
	g.stopRequested = true
	g.gatherMembers()
	for _, s := range g.members {
		s.thread.updateStop()
	}
}
