package lifecycle

import (
	"slices"

	"github.com/threadshim/threadshim/cshim"
)

// AtGroupExit adds an exit hook, which the group takes over unless there is an error.
func AtGroupExit(c *cshim.Caller, h Handle, hook cshim.Callback) cshim.Step {
	return inGroup(c, h, func(_ *Thread, g *Group) cshim.Step {
		if g.exitHooksRan {
			return finish(g.errClosed())
		}
		g.exitHooks = append(g.exitHooks, hook)
		return finish(nil)
	})
}

// runExitHook runs the latest exit hook. It is called with the lock held, and so is then.
func (g *Group) runExitHook(c *cshim.Caller, then cshim.Then) cshim.Step {
	last := len(g.exitHooks) - 1
	hook := g.exitHooks[last]
	g.exitHooks, g.hookRunners = g.exitHooks[:last], append(g.hookRunners, c.Bell())
	unlock()
	return cshim.Hook(hook, func(r cshim.Reply) cshim.Step {
		hook.Release()
		lock()
		g.hookRunners = withoutOne(g.hookRunners, c.Bell())
		g.changed.fire()
		return then(r)
	})
}

// anotherIsInExitHook is false for a caller that is in a hook itself, so that two never wait for
// each other.
func (g *Group) anotherIsInExitHook(c *cshim.Caller) bool {
	return len(g.hookRunners) > 0 && !slices.Contains(g.hookRunners, c.Bell())
}

// exitAtOnce closes the group and runs its exit hooks. It waits for no thread, but a hook that
// another is in gets the grace to finish. It is called with the lock held, and so is then.
func (g *Group) exitAtOnce(c *cshim.Caller, then cshim.Then) cshim.Step {
	g.hold()
	g.close()
	g.finalizers.close()
	grace := cshim.After(g.Grace)
	var next cshim.Then
	next = func(r cshim.Reply) cshim.Step {
		switch {
		case g.anotherIsInExitHook(c) && !grace.Passed():
			return g.changed.await(c, grace, next)
		case len(g.exitHooks) > 0:
			return g.runExitHook(c, next)
		}
		g.exitHooksRan = true
		g.letGo()
		return then(r)
	}
	return next(cshim.Reply{})
}

func withoutOne[T comparable](items []T, item T) []T {
	if i := slices.Index(items, item); i >= 0 {
		return slices.Delete(items, i, i+1)
	}
	return items
}
