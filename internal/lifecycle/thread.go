package lifecycle

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/cshim"
	"github.com/threadshim/threadshim/pthreadstack"
)

// Role has the values of enum thread_role.
type Role uint32

// The roles.
const (
	Secondary Role = 1 + iota
	Attached
	Main
	Primary
	Helper
)

// State has the values of enum thread_state.
type State uint32

// The states, in the order in which a thread passes through them.
const (
	StateSuspended State = 1 + iota
	StateRunning
	StateEnding
	StateEnded
)

// Thread is the record of a managed thread. It is registered before the thread starts, and stays
// until the thread has ended and its handle is released.
type Thread struct {
	fate
	name   string
	role   Role
	flags  Flags // but for foreground and background, which each scope has
	state  State
	origin uintptr // the return address of the call that made it

	// What the thread holds until it has ended.
	native    *cshim.Thread
	work      cshim.Callback
	stack     *pthreadstack.Stack // nil for an attached thread
	allocator *cshim.Allocator    // whose memory the stack is
	worker    *worker             // a helper's place in its pool

	// scope is the innermost of its memberships, and first the outermost. Only the thread itself
	// opens and closes scopes.
	scope *scope
	first scope

	// plain is set if a lane could have made it, and lane once a joiner wants its stack for one.
	plain *cshim.Sizes
	lane  *lane

	spawning bool
	// claimed gives one party at a time the right to join the pthread and free what it holds.
	claimed    bool
	unjoinable bool // only polling can tell that it is dead
	dyingPlace int

	stop           stopState
	failureIsFatal bool

	// What is remembered after the end.
	tid                             int32
	born, died                      time.Duration
	stackSize, guardSize, stackPeak uintptr
}

func (*Thread) kind() string  { return "thread" }
func (t *Thread) place() *int { return &t.dyingPlace }

// adopted reports whether the pthread is the host's.
func (t *Thread) adopted() bool { return t.role == Attached || t.role == Main }

// String names the thread in a message.
func (t *Thread) String() string { return label("thread", t.handle, t.name) }

func label(kind string, h Handle, name string) string {
	if name == "" {
		return fmt.Sprintf("%s %d", kind, h)
	}
	return fmt.Sprintf("%s %d %q", kind, h, name)
}

func (t *Thread) register() {
	t.born = cshim.Now()
	registry.records[t.handle] = t
	cshim.Threads.Up()
	if t.role == Helper {
		registry.helpers++
	}
}

// end is the last thing that happens to every thread. It holds nothing any more.
func (t *Thread) end() {
	t.state, t.died = StateEnded, cshim.Now()
	t.native = nil
	cshim.Threads.Down()
	if t.role == Helper {
		registry.helpers--
	}
	if t.worker != nil {
		t.worker.threadEnded()
	}
	t.stop.beacon.light()
	for t.scope != nil {
		t.closeScope()
	}
	conclude(t)
}

// Resume lets a suspended thread run.
func Resume(h Handle) error {
	return with(h, func(t *Thread) error {
		if t.state == StateSuspended {
			t.state = StateRunning
			t.native.Resume()
		}
		return nil
	})
}

// SetBackground makes the thread a background or a foreground one in all its groups.
func SetBackground(h Handle, background bool) error {
	return with(h, func(t *Thread) error {
		if t.role == Helper && !background {
			return Errorf(unix.EINVAL, "%v is a helper, and stays in the background", t)
		}
		for s := t.scope; s != nil; s = s.outer {
			s.background = background
			s.group.changed.fire()
		}
		return nil
	})
}
