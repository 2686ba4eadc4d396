package lifecycle

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/crtstate"
	"github.com/threadshim/threadshim/cshim"
	"github.com/threadshim/threadshim/pthreadstack"
)

// creation is a thread on its way to being started.
type creation struct {
	Options
	work   cshim.Work
	out    *Handle
	layout pthreadstack.Layout
}

// Create starts a thread. It stores the handle in *out before the thread runs.
func Create(options Options, work cshim.Work, out *Handle) cshim.Step {
	c := creation{Options: options, work: work, out: out}
	if err := c.prepare(); err != nil {
		return cshim.Done(err)
	}
	if c.Allocator != nil {
		return c.startOnUsersStack()
	}
	return cshim.Done(c.startOnOwnStack())
}

func (c *creation) prepare() error {
	if err := c.check(); err != nil {
		return err
	}
	host, err := startReaper()
	if err != nil {
		return err
	}
	c.layout = c.Options.layout(host)
	return nil
}

func (c *creation) startOnOwnStack() error {
	stack := stacks.Take(c.layout)
	if stack == nil && reclaimDead(reclaimForReuse) > 0 {
		stack = stacks.Take(c.layout)
	}
	if stack == nil {
		var err error
		if stack, err = stacks.New(c.layout); err != nil {
			return Errorf(unix.ENOMEM, "%v", err)
		}
	}
	err := c.start(stack)
	if err != nil {
		stacks.Discard(stack)
	}
	return err
}

func (c creation) startOnUsersStack() cshim.Step {
	size := c.layout.Size()
	return c.Allocator.Allocate(size, pthreadstack.PageSize, func(block cshim.Reply) cshim.Step {
		if block.Value == 0 {
			return cshim.Done(Errorf(unix.ENOMEM, "the stack allocator had no block of %d bytes", size))
		}
		stack, err := pthreadstack.Borrow(cshim.Pointer(block.Value), c.layout)
		if err != nil {
			return c.Allocator.Free(block.Value, size, c.fallBack)
		}
		if err = c.start(stack); err != nil {
			return giveBack(stack, c.Allocator, false, func(cshim.Reply) cshim.Step { return cshim.Done(err) })
		}
		return cshim.Done(nil)
	})
}

// fallBack gives the thread one of our stacks, since no thread may run without a guard.
func (c creation) fallBack(r cshim.Reply) cshim.Step {
	if r.Abandoned {
		return cshim.Done(nil)
	}
	lock()
	registry.allocatorFallbacks++
	unlock()
	c.Allocator = nil
	return cshim.Done(c.startOnOwnStack())
}

// start registers the thread and spawns it. After an error the stack is the caller's again.
func (c *creation) start(stack *pthreadstack.Stack) error {
	locale, err := c.openLocale()
	if err != nil {
		return err
	}
	t, err := c.register(stack, locale)
	if err != nil {
		locale.Free()
		return err
	}
	*c.out = t.handle
	err = t.native.Spawn()

	lock()
	defer unlock()
	t.claimed = false
	if err != nil {
		*c.out = 0
		t.released = true
		t.dropNative()
		t.end()
		return spawnError(err)
	}
	return nil
}

func (c *creation) register(stack *pthreadstack.Stack, locale crtstate.Locale) (*Thread, error) {
	t := &Thread{
		name: c.Name, role: Secondary, flags: c.Flags, state: StateRunning,
		stack: stack, allocator: c.Allocator, stackSize: c.layout.Usable, guardSize: c.layout.Guard,
		released: c.Flags&AutoRelease != 0,
		claimed:  true, // nobody can join it until pthread_create has returned
	}
	if t.flags&Background == 0 {
		t.flags |= Foreground
	}
	if t.flags&Suspended != 0 {
		t.state = StateSuspended
	}

	lock()
	defer unlock()
	t.handle = nextHandle()
	t.native = cshim.New(&cshim.Launch{
		Handle: uint64(t.handle), Name: t.name, Work: c.work, Memory: memoryOf(stack),
		Locale: locale, Suspended: t.state == StateSuspended,
	})
	if t.native == nil {
		return nil, errNoMemory
	}
	t.register()
	registry.stacks.up()
	return t, nil
}

func memoryOf(s *pthreadstack.Stack) cshim.Memory {
	pthread, usable, signal := s.Pthread(), s.Usable(), s.Signal()
	return cshim.Memory{
		GuardLow: s.Block().Low,
		Base:     pthread.Low,
		StackLow: usable.Low, StackHigh: pthread.High,
		SignalLow: signal.Low, SignalHigh: signal.High,
	}
}

func spawnError(err error) error {
	if errors.Is(err, unix.EAGAIN) {
		return Errorf(unix.EAGAIN, "pthread_create: no more threads or memory (see `ulimit -u` and the cgroup's pids.max)")
	}
	return fmt.Errorf("pthread_create: %w", err)
}
