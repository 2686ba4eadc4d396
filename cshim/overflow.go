package cshim

// #include "overflow.h"
// #include "ts_step.h"
import "C"

import (
	"runtime"
	"slices"
	"sort"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"
)

// Place is an instruction, and how many of a backtrace's frames are at it.
type Place struct {
	PC     uintptr
	Frames uint64
}

// Trace is a backtrace of any depth: each place once, the innermost first.
type Trace struct {
	Places  []Place
	Omitted uint64 // frames at further places
}

func traceOf(c *C.ts_trace) Trace {
	trace := Trace{Omitted: uint64(c.omitted)}
	for _, place := range c.places[:c.length] {
		trace.Places = append(trace.Places, Place{uintptr(place.pc), uint64(place.frames)})
	}
	return trace
}

// Overflow is an overflow that was caught.
type Overflow struct {
	Advice string // the stack's size, and on a second line how to raise it
	Trace  Trace  // the C frames
}

func overflowOf(self *C.ts_thread) Overflow {
	advice := make([]byte, C.TS_ADVICE_SIZE)
	length := C.ts_advise(self, (*C.char)(unsafe.Pointer(&advice[0])))
	return Overflow{string(advice[:length]), traceOf(C.ts_trace_of(self))}
}

// OverflowHooks run on a thread that has caught an overflow. Set them during initialisation.
var OverflowHooks struct {
	// Landed runs once a C function has been abandoned.
	Landed func(*Thread, Overflow)
	// Panic runs on top of the Go frames that called C. If it returns, the process dies.
	Panic func(Overflow)
}

//export tsGoOverflowed
func tsGoOverflowed(step *C.ts_step) {
	c := (*Caller)(step)
	OverflowHooks.Landed(c.Self(), overflowOf(c.Self().c()))
	c.Answer(Done(nil))
}

//export tsGoOverflowPanic
func tsGoOverflowPanic(self *C.ts_thread) {
	self.overflow.undelivered = false
	atomic.AddUint32(word(&C.ts_open_reserves), ^uint32(0))
	OverflowHooks.Panic(overflowOf(self))
}

// Rearm protects the calling thread's reserve again, if a Go function has used it.
func Rearm() {
	if atomic.LoadUint32(word(&C.ts_open_reserves)) != 0 {
		C.ts_rearm()
	}
}

// SetStackOverhead says how much of a created thread's stack does not count towards its size.
func SetStackOverhead(size uintptr) { C.ts_stack_overhead = C.size_t(size) }

// HandleFaults installs the SIGSEGV handler, once.
var HandleFaults = sync.OnceFunc(func() {
	C.ts_go_text = surveyGo()
	C.ts_find_system_code()
	C.ts_handle_faults()
})

// surveyGo finds Go's code. The runtime's assembly for calls to and from C lies close together.
func surveyGo() (code C.ts_go_code) {
	toC := uintptr(C.ts_go_caller())
	if runtime.FuncForPC(toC) == nil { // C was built without unwind tables
		return code
	}
	code.all = extent(toC, func(*runtime.Func) bool { return true })
	code.to_c, code.from_c[0] = functionAt(toC), functionAt(uintptr(C.ts_go_entry()))
	const vicinity = 16 << 10
	for pc := toC; pc < toC+vicinity && runtime.FuncForPC(pc) != nil; pc = uintptr(functionAt(pc).high) {
		name := strings.TrimPrefix(runtime.FuncForPC(pc).Name(), "runtime.")
		if i := slices.Index([]string{"cgocallback", "_cgo_topofstack"}, name); i >= 0 {
			code.from_c[1+i] = functionAt(pc)
		}
	}
	return code
}

func functionAt(pc uintptr) C.ts_range {
	entry := runtime.FuncForPC(pc).Entry()
	return extent(pc, func(f *runtime.Func) bool { return f.Entry() == entry })
}

// extent returns the run of addresses around pc whose Go functions match.
func extent(pc uintptr, match func(*runtime.Func) bool) C.ts_range {
	outside := func(pc uintptr) bool {
		f := runtime.FuncForPC(pc)
		return f == nil || !match(f)
	}
	reach := func(direction int) uintptr {
		// Widen first, so that the search does not stray into a Go plugin.
		limit := 16
		for !outside(pc + uintptr(direction*limit)) {
			limit *= 2
		}
		return uintptr(sort.Search(limit, func(i int) bool { return outside(pc + uintptr(direction*i)) }))
	}
	return C.ts_range{low: C.uintptr_t(pc - reach(-1) + 1), high: C.uintptr_t(pc + reach(1))}
}

// ServeReport writes the backtrace for a thread that is reporting its overflow, if there is one
// and it is still waiting once describe has returned. If that gives "", the thread writes addresses.
func ServeReport(describe func(Trace) string, write func(string)) {
	stage := word(&C.ts_overflow_report.stage)
	if atomic.LoadUint32(stage) != C.TS_REPORT_ASKED {
		return
	}
	C.ts_report_taken_up()
	text := describe(traceOf(&C.ts_overflow_report.trace))
	if text == "" {
		atomic.CompareAndSwapUint32(stage, C.TS_REPORT_ASKED, C.TS_REPORT_BEGUN)
	} else if atomic.CompareAndSwapUint32(stage, C.TS_REPORT_ASKED, C.TS_REPORT_TAKEN) {
		write(text)
		atomic.StoreUint32(stage, C.TS_REPORT_DONE)
	}
	C.ts_wake(&C.ts_overflow_report.stage)
}
