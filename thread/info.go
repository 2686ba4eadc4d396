package thread

import (
	"io"
	"time"

	"github.com/threadshim/threadshim/cshim"
	"github.com/threadshim/threadshim/internal/lifecycle"
)

// Role is what a thread is to its group.
type Role int

// The roles.
const (
	RoleSecondary = Role(lifecycle.Secondary) // made by Run, Start or NewPool
	RoleAttached  = Role(lifecycle.Attached)
	RoleMain      = Role(lifecycle.Main)    // the process's main thread, attached
	RolePrimary   = Role(lifecycle.Primary) // made by RunMain
	RoleHelper    = Role(lifecycle.Helper)  // runs a group's calls or finalizers
)

// State is how far a thread has come.
type State int

// The states.
const (
	StateSuspended = State(lifecycle.StateSuspended)
	StateRunning   = State(lifecycle.StateRunning)
	StateEnding    = State(lifecycle.StateEnding) // its function is over; C destructors may still run
	StateEnded     = State(lifecycle.StateEnded)
)

// Info is a snapshot of a thread.
type Info struct {
	Handle     Handle
	Name       string
	Group      Group // its current one, or the last that it was in
	Role       Role
	State      State
	Background bool
	TID        int           // the kernel's id, as ps and gdb show it
	Age        time.Duration // from its start until now, or until its end
	StackSize  int
	StackPeak  int // with MeasureStack, the most that it has used, to a page; else 0
}

// Info returns a snapshot of any managed thread, or syscall.ESRCH if the handle is stale.
func (h Handle) Info() (Info, error) { return infoOf(lifecycle.Handle(h)) }

func infoOf(h lifecycle.Handle) (Info, error) {
	info, err := lifecycle.GetInfo(h)
	return Info{
		Handle: Handle(info.Handle), Name: info.Name, Group: Group(info.Group), Role: Role(info.Role), State: State(info.State),
		Background: info.Flags&lifecycle.Background != 0, TID: int(info.TID), Age: info.Age,
		StackSize: int(info.StackSize), StackPeak: int(info.StackPeak),
	}, err
}

// Gauge counts what exists now, the most at once, and all since the start.
type Gauge struct{ Live, Peak, Total uint64 }

// Stats holds the counters of the whole process, C's threads included.
type Stats struct {
	Threads            Gauge  // created and attached
	Stacks             Gauge  // held by a thread
	States             Gauge  // C-runtime blocks, on any thread
	Handles            uint64 // of every kind
	StacksCached       uint64 // mapped and waiting for a thread
	StacksReused       uint64 // starts that found a cached stack
	AllocatorFallbacks uint64 // an Allocator's blocks that could not be guarded
	Groups             uint64 // not counting the default group
	Helpers            uint64 // also counted in Threads
	CallsPending       uint64 // groups' calls and finalizers that are queued or running
	OverflowsCaught    uint64
}

// GetStats returns the counters.
func GetStats() Stats {
	s := lifecycle.GetStats()
	return Stats{
		Threads: Gauge(s.Threads), Stacks: Gauge(s.Stacks), States: Gauge(s.States), Handles: s.Handles,
		StacksCached: s.StacksCached, StacksReused: s.StacksReused, AllocatorFallbacks: s.AllocatorFallbacks,
		Groups: s.Groups, Helpers: s.Helpers, CallsPending: s.CallsPending, OverflowsCaught: s.OverflowsCaught,
	}
}

// Trim unmaps every cached stack, now rather than within seconds.
func Trim() { _ = cshim.Operate(func(*cshim.Caller) cshim.Step { return lifecycle.Trim() }) }

// Dump writes a table of the live threads. The table is for people, and its layout may change.
func Dump(w io.Writer) error {
	_, err := io.WriteString(w, lifecycle.Dump())
	return err
}

// Report writes the peak stack use of the measured threads by name, and then what Dump would. A Go
// program ends without running C's exit handlers, so it calls this where a C host would get the
// report of THREADSHIM_REPORT.
func Report(w io.Writer) error {
	_, err := io.WriteString(w, lifecycle.Report())
	return err
}
