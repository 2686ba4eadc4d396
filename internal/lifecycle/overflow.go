package lifecycle

import (
	"errors"
	"reflect"
	"runtime"
	"slices"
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

// ErrStackOverflow is what every OverflowPanic wraps.
var ErrStackOverflow = errors.New("C stack overflow") //nolint:staticcheck // the language's name

func (p OverflowPanic) Error() string { return ErrStackOverflow.Error() + ": " + p.text }
func (OverflowPanic) Unwrap() error   { return ErrStackOverflow }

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
	harmless := []string{"Self", "overflowPanic"} // the second lies beneath deferred calls
	frames := runtime.CallersFrames(pcs)
	for more, inlined := true, false; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if strings.HasPrefix(frame.Function, modulePath+"thread.protect") {
			break
		}
		if name, here := strings.CutPrefix(frame.Function, modulePath+"internal/lifecycle."); here && !slices.Contains(harmless, name) {
			return callers, true
		}
		// An inlined function's address stands for its callers too.
		place := cshim.Place{PC: frame.PC, Frames: 1}
		if !inlined && !isPlumbing(frame.Function) && len(callers.Places) < shown && !slices.Contains(callers.Places, place) {
			callers.Places = append(callers.Places, place)
		}
		inlined = frame.Func == nil
	}
	return callers, false
}

func isPlumbing(function string) bool {
	prefixes := []string{"runtime.", modulePath + "thread.", modulePath + "cshim.", modulePath + "internal/"}
	return strings.Contains(function, "._Cfunc_") || strings.Contains(function, "_cgoexp_") ||
		slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(function, prefix) })
}
