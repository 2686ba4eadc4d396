package lifecycle

import (
	"reflect"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/cshim"
	"github.com/threadshim/threadshim/internal/symbol"
	"github.com/threadshim/threadshim/pthreadstack"
)

func init() {
	cshim.OverflowHooks.Landed = overflowLanded
	cshim.OverflowHooks.Panic = overflowPanic
}

// overflowReserve is the room in which a thread recovers from a caught overflow.
const overflowReserve = 128 << 10

// prepareCreate runs once, when the reaper has started.
func prepareCreate(host *cshim.Host) {
	cshim.SetStackOverhead(pthreadstack.RoundUp(host.Overhead))
	cshim.HandleFaults()
}

var firstAttach sync.Once

// prepareAttach runs before every attach, without the lock.
func prepareAttach() {
	firstAttach.Do(func() {
		cshim.HandleFaults()
		_, _ = startReaper() // without it a report has addresses in place of names
	})
}

// serveOverflows runs at the start of each of the reaper's rounds, without the lock.
func serveOverflows() {
	cshim.ServeReport(describeFatal, func(text string) { _ = writeAll(unix.Stderr, text) })
}

func describeFatal(trace cshim.Trace) string {
	if !symbol.Available() {
		return ""
	}
	return "  " + printable(backtrace(trace)) + "\n"
}

func overflowLanded(self *cshim.Thread, o cshim.Overflow) {
	_ = SetFailure(self, cshim.Overflowed, "stack overflow: "+o.Advice+"\n"+backtrace(o.Trace))
}

// OverflowPanic is the panic by which Go code is left after an overflow in the C that it called.
type OverflowPanic struct{ text string }

func (p OverflowPanic) Error() string { return p.text }

func overflowPanic(o cshim.Overflow) {
	pcs := make([]uintptr, 256)
	pcs = pcs[:runtime.Callers(0, pcs)]
	callers, ours := goCallers(pcs)
	if ours {
		return
	}
	text := o.Advice + "\n" + backtrace(o.Trace)
	if len(callers.Places) > 0 {
		text += "\ncalled from Go:\n" + backtrace(callers)
	}
	panic(OverflowPanic{text})
}

var modulePath = strings.TrimSuffix(reflect.TypeFor[OverflowPanic]().PkgPath(), "internal/lifecycle")

// goCallers returns the user's frames beneath the panic's own. It also reports whether the panic
// would unwind this package, whose lock and records must not be left half changed.
func goCallers(pcs []uintptr) (callers cshim.Trace, ours bool) {
	const shown = 8
	frames, beneath, seen := runtime.CallersFrames(pcs), false, map[uintptr]bool{}
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		name, inModule := strings.CutPrefix(frame.Function, modulePath)
		switch {
		case !beneath:
			beneath = name == "runtime.cgocall"
		case inModule && strings.HasPrefix(name, "thread.protect"):
			return callers, false
		case inModule && strings.HasPrefix(name, "internal/lifecycle.") && name != "internal/lifecycle.Self":
			return callers, true
		case frame.Func == nil || seen[frame.PC] || len(seen) == shown: // inlined ones come with their caller
		case !strings.HasPrefix(name, "runtime.") && !strings.Contains(name, "._Cfunc_") && !strings.HasPrefix(name, "_cgoexp_"):
			seen[frame.PC] = true
			callers.Places = append(callers.Places, cshim.Place{PC: frame.PC, Frames: 1})
		}
	}
	return callers, false
}
