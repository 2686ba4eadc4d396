package lifecycle

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/crtstate"
	"github.com/threadshim/threadshim/cshim"
	"github.com/threadshim/threadshim/pthreadstack"
)

// Spec describes a thread to create. Unless there is an error, the thread takes Work over.
type Spec struct {
	Options
	Work   cshim.Work
	Origin uintptr // the return address of the user's call
	// FailureIsFatal makes a failure end the process, as on Windows.
	FailureIsFatal bool

	role   Role
	group  *Group // in place of Options.Group
	worker *worker
}

// creation is a thread on its way to being started.
type creation struct {
	Spec
	signalMask uint64
	layout     pthreadstack.Layout
	plain      *cshim.Sizes
	out        *Handle
	then       func(*Thread, error) cshim.Step
}

// Create starts a thread. It stores the handle in *out before the thread runs.
func Create(c *cshim.Caller, spec Spec, out *Handle) cshim.Step {
	return CreateThen(c, spec, out, cshim.Done)
}

// CreateThen is Create as the first part of a longer operation.
func CreateThen(c *cshim.Caller, spec Spec, out *Handle, then func(error) cshim.Step) cshim.Step {
	spec.role = Secondary
	return create(c, spec, out, func(_ *Thread, err error) cshim.Step { return then(err) })
}

// create is called without the lock, and so is then, which gets the thread or an error.
func create(caller *cshim.Caller, spec Spec, out *Handle, then func(*Thread, error) cshim.Step) cshim.Step {
	c := creation{Spec: spec, signalMask: caller.SignalMask(), out: out, then: then}
	if err := c.prepare(caller); err != nil {
		return then(nil, err)
	}
	if c.Allocator != nil {
		return c.startOnUsersStack()
	}
	return then(c.startOnOwnStack())
}

func (c *creation) prepare(caller *cshim.Caller) (err error) {
	if err := c.check(); err != nil {
		return err
	}
	if c.group == nil {
		lock()
		c.group, err = groupWithRoom(threadOf(caller.Self()), c.Group, nil)
		unlock()
		if err != nil {
			return err
		}
	}
	c.fill(&c.group.Defaults)
	asked := cshim.Sizes{Stack: c.StackSize, Guard: c.GuardSize, Default: cshim.DefaultStackSize()}
	if err := c.fillFromEnvironment(); err != nil {
		return err
	}
	if c.role == Helper {
		c.signalMask = cshim.HostSignals
	}
	host, err := startReaper()
	if err != nil {
		return err
	}
	c.layout = c.Options.layout(host, asked.Default)
	if c.group == defaultGroup && c.Flags == 0 && c.Locale == nil && c.Allocator == nil {
		c.plain = new(asked)
	}
	return nil
}

func (c *creation) startOnOwnStack() (*Thread, error) {
	stack := stacks.Take(c.layout)
	if stack == nil && (reclaimDead(reclaimForReuse) > 0 || freeLaneStack(c.layout)) {
		stack = stacks.Take(c.layout)
	}
	if stack == nil {
		var err error
		if stack, err = newStack(c.layout); err != nil {
			return nil, Errorf(unix.ENOMEM, "%v", err)
		}
	}
	t, err := c.start(stack)
	if err != nil {
		stacks.Discard(stack)
	}
	return t, err
}

// newStack maps a stack. In a shortage, those of idle lanes and dead threads give way too.
func newStack(layout pthreadstack.Layout) (*pthreadstack.Stack, error) {
	if stack, err := stacks.Map(layout); err == nil {
		return stack, nil
	}
	reclaimDead(everyThread)
	return stacks.New(layout)
}

func (c creation) startOnUsersStack() cshim.Step {
	size := c.layout.Size()
	errNoBlock := Errorf(unix.ENOMEM, "the stack allocator had no block of %d bytes", size)
	return c.Allocator.Allocate(size, pthreadstack.PageSize, func(block cshim.Reply) cshim.Step {
		if block.Value == 0 {
			return c.then(nil, errNoBlock)
		}
		stack, err := pthreadstack.Borrow(cshim.Pointer(block.Value), c.layout)
		if err != nil {
			return c.Allocator.Free(block.Value, size, func(r cshim.Reply) cshim.Step {
				if r.Abandoned {
					return c.then(nil, errNoBlock)
				}
				return c.then(c.fallBack())
			})
		}
		t, err := c.start(stack)
		if err != nil {
			return giveBack(stack, c.Allocator, false, func(cshim.Reply) cshim.Step { return c.then(nil, err) })
		}
		return c.then(t, nil)
	})
}

// fallBack gives the thread one of our stacks, since no thread may run without a guard.
func (c *creation) fallBack() (*Thread, error) {
	lock()
	registry.allocatorFallbacks++
	unlock()
	c.Allocator = nil
	return c.startOnOwnStack()
}

// start registers the thread and spawns it. After an error the stack is the caller's again.
func (c *creation) start(stack *pthreadstack.Stack) (*Thread, error) {
	locale, err := c.openLocale()
	if err != nil {
		return nil, err
	}
	if c.Flags&MeasureStack != 0 {
		stack.StartMeasuring()
	}
	t, native, err := c.register(stack, locale)
	if err != nil {
		locale.Free()
		return nil, err
	}
	*c.out = t.handle
	err = native.Spawn()

	lock()
	defer unlock()
	if err := t.spawned(err); err != nil {
		*c.out = 0
		return nil, err
	}
	return t, nil
}

// spawned takes the result of pthread_create. After an error the thread has ended, but its stack has
// not gone back.
func (t *Thread) spawned(err error) error {
	t.claimed, t.spawning = false, false
	if err == nil {
		return nil
	}
	t.released, t.work, t.worker = true, cshim.Callback{}, nil
	t.dropNative()
	t.end()
	return spawnError(err)
}

func (c *creation) register(stack *pthreadstack.Stack, locale crtstate.Locale) (*Thread, *cshim.Thread, error) {
	t := &Thread{
		name: c.Name, role: c.role, flags: c.Flags, state: StateRunning, origin: c.Origin,
		work: c.Work.Callback, stack: stack, allocator: c.Allocator, worker: c.worker, plain: c.plain,
		stackSize: c.layout.Usable, guardSize: c.layout.Guard, failureIsFatal: c.FailureIsFatal,
		spawning: true, claimed: true, // nobody can join it until pthread_create has returned
		unjoinable: c.Work.IsGo(), // see Strand
	}
	t.released, t.joining = c.Flags&AutoRelease != 0, c.role == Primary
	if c.Flags&Suspended != 0 {
		t.state = StateSuspended
	}

	lock()
	defer unlock()
	if err := c.admitted(); err != nil {
		return nil, nil, err
	}
	t.handle = nextHandle()
	t.native = cshim.New(&cshim.Launch{
		Handle: uint64(t.handle), Name: t.name, Work: c.Work, Memory: memoryOf(stack),
		Locale: locale, Suspended: t.state == StateSuspended, SignalMask: c.signalMask,
		OnStart: c.group.OnStart, OnEnd: c.group.OnEnd,
	})
	if t.native == nil {
		return nil, nil, errNoMemory
	}
	if c.worker != nil {
		c.worker.thread = t
	}
	t.register()
	t.openScope(c.group, c.Flags&Background != 0)
	cshim.Stacks.Up()
	return t, t.native, nil
}

// admitted settles the race with a shutdown: a thread that gets past this is waited for.
func (c *creation) admitted() error {
	if c.worker == nil {
		return c.group.admits(nil)
	}
	if c.worker.pool.closed && c.worker.pool.queue.Len() == 0 {
		return c.group.errClosed()
	}
	return nil
}

func memoryOf(s *pthreadstack.Stack) cshim.Memory {
	pthread, signal := s.Pthread(), s.Signal()
	return cshim.Memory{
		GuardLow: s.Block().Low, Base: pthread.Low,
		StackLow: s.Usable().Low, StackHigh: pthread.High,
		SignalLow: signal.Low, SignalHigh: signal.High,
	}
}

func spawnError(err error) error {
	if errors.Is(err, unix.EAGAIN) {
		return Errorf(unix.EAGAIN, "pthread_create: no more threads or memory (see `ulimit -u` and the cgroup's pids.max)")
	}
	return fmt.Errorf("pthread_create: %w", err)
}
