package lifecycle

import (
	"fmt"
	"time"

	"github.com/threadshim/threadshim/crtstate"
	"github.com/threadshim/threadshim/cshim"
	"github.com/threadshim/threadshim/pthreadstack"
)

// Role has the values of enum thread_role.
type Role uint32

// The roles.
const (
	Secondary Role = 1
	Attached  Role = 2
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
	handle Handle
	name   string
	role   Role
	flags  Flags
	state  State

	// What the thread holds until it has ended.
	native    *cshim.Thread
	stack     *pthreadstack.Stack // nil for an attached thread
	allocator *cshim.Allocator    // whose memory the stack is
	attaches  []attach            // innermost last; only the thread itself changes it

	// claimed gives one party at a time the right to join the pthread and free what it holds.
	claimed    bool
	dyingIndex int     // 1 + its place in reaper.dying, or 0
	waitsFor   *Thread // whom it waits for without a limit

	joining   bool
	released  bool
	ended     event
	endBeacon beacon

	// What is remembered after the end.
	tid                  int32
	born, died           time.Duration
	stackSize, guardSize uintptr
	outcome              cshim.Outcome
	result               uintptr
}

// attach is one scope that thread_attach opened.
type attach struct {
	locale crtstate.LocaleScope
}

func (*Thread) kind() string { return "thread" }

// String names the thread in a message.
func (t *Thread) String() string {
	if t.name == "" {
		return fmt.Sprintf("thread %d", t.handle)
	}
	return fmt.Sprintf("thread %d %q", t.handle, t.name)
}

func (t *Thread) register() {
	t.born = cshim.Now()
	registry.records[t.handle] = t
	registry.threads.up()
}

// end is the last thing that happens to every thread. It holds nothing any more.
func (t *Thread) end() {
	t.state, t.died = StateEnded, cshim.Now()
	registry.threads.down()
	if t.released {
		delete(registry.records, t.handle)
	}
	t.endBeacon.light()
	t.ended.fire()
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
