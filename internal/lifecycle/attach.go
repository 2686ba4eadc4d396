package lifecycle

import (
	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/cshim"
)

func init() { cshim.Hooks.Ending = ending }

// Attach opens a scope on the calling thread, and adopts the thread if it is not managed yet.
func Attach(c *cshim.Caller, options Options) cshim.Step {
	if err := options.checkForAttach(); err != nil {
		return cshim.Done(err)
	}
	locale, err := options.openLocale()
	if err != nil {
		return cshim.Done(err)
	}

	lock()
	defer unlock()
	t := threadOf(c.Self())
	if t == nil {
		if t = adopt(&options); t == nil {
			locale.Free()
			return cshim.Done(errNoMemory)
		}
	}
	t.attaches = append(t.attaches, attach{locale: locale.Enter()})
	t.native.SetScopes(len(t.attaches))
	return cshim.Done(nil)
}

func adopt(options *Options) *Thread {
	handle := nextHandle()
	native := cshim.Adopt(uint64(handle), options.Name)
	if native == nil {
		return nil
	}
	low, high := native.Stack()
	t := &Thread{
		handle: handle, name: options.Name, role: Attached, flags: options.Flags, state: StateRunning,
		native: native, stackSize: high - low, released: true,
	}
	if t.flags&Foreground == 0 {
		t.flags |= Background
	}
	t.register()
	return t
}

// Detach closes the calling thread's innermost scope.
func Detach(c *cshim.Caller) cshim.Step {
	lock()
	defer unlock()
	t := threadOf(c.Self())
	if t == nil || len(t.attaches) == 0 {
		return cshim.Done(Errorf(unix.EINVAL, "this thread has no attach to undo"))
	}
	t.detach()
	return cshim.Done(nil)
}

func (t *Thread) detach() {
	last := len(t.attaches) - 1
	t.attaches[last].locale.Leave()
	t.attaches = t.attaches[:last]
	t.native.SetScopes(last)
	if last == 0 && t.role == Attached {
		cshim.Disown()
		t.native = nil
		t.end()
	}
}

// ending closes the scopes that a thread left open.
func ending(c *cshim.Caller) cshim.Step {
	lock()
	defer unlock()
	for t := threadOf(c.Self()); len(t.attaches) > 0; {
		t.detach()
	}
	return cshim.Done(nil)
}
