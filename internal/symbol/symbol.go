// Package symbol turns addresses in this process into function, file and line.
//
// It asks the Go runtime first, and through it any cgo symbolizer that the program has registered.
// Then it reads the file that is mapped at the address. It takes none of libc's locks, so it works
// while another thread is stuck holding them. The compatibility promise does not cover it.
package symbol

import (
	"fmt"
	"path/filepath"
	"runtime"
	"sync"
)

// Frame is what is known of a place in the code.
type Frame struct {
	PC       uintptr
	Function string
	File     string
	Line     int
	Module   string  // the path of the executable or library
	Offset   uintptr // the address within it, as addr2line takes it
}

// String gives the best description that the fields allow.
func (f Frame) String() string {
	place := fmt.Sprintf("%#x", f.PC)
	switch {
	case f.File != "" && f.Line > 0:
		place = fmt.Sprintf("%s:%d", f.File, f.Line)
	case f.Module != "":
		place = fmt.Sprintf("%s+%#x", filepath.Base(f.Module), f.Offset)
	}
	if f.Function == "" {
		return place
	}
	return f.Function + " at " + place
}

// Resolve returns at least one frame for the instruction at pc, the innermost inlined one first.
// For a return address, pass it less 1.
func Resolve(pc uintptr) []Frame { return ResolveAll([]uintptr{pc})[0] }

// Available reports whether modules can be found now. That takes /proc and a free descriptor.
func Available() bool { return len(codeMappings()) > 0 }

// ResolveAll is Resolve for each address, at less cost.
func ResolveAll(pcs []uintptr) [][]Frame {
	all, mappings := make([][]Frame, len(pcs)), sync.OnceValue(codeMappings)
	for i, pc := range pcs {
		if all[i] = askRuntime(pc); all[i] != nil {
			continue
		}
		all[i] = []Frame{{PC: pc}}
		for _, m := range mappings() {
			if pc >= m.low && pc < m.high {
				all[i] = m.resolve(pc)
			}
		}
	}
	return all
}

func askRuntime(pc uintptr) (found []Frame) {
	pcs := []uintptr{pc}
	if runtime.FuncForPC(pc) != nil {
		// Go takes its own addresses for return addresses, and expands inlining in all but the last.
		pcs = []uintptr{pc + 1, 0}
	}
	frames := runtime.CallersFrames(pcs)
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); frame.Function != "" {
			found = append(found, Frame{PC: pc, Function: frame.Function, File: frame.File, Line: frame.Line})
		}
		more = more && frame.Func == nil
	}
	return found
}
