// Package symbol turns addresses in this process into function, file and line.
//
// The compatibility promise does not cover it.
package symbol

import (
	"fmt"
	"runtime"
)

// Frame is what is known of a place in the code.
type Frame struct {
	PC       uintptr
	Function string
	File     string
	Line     int
}

// String gives the best description that the fields allow.
func (f Frame) String() string {
	if f.Function == "" {
		return fmt.Sprintf("%#x", f.PC)
	}
	return fmt.Sprintf("%s at %s:%d", f.Function, f.File, f.Line)
}

// Resolve returns at least one frame for the instruction at pc, the innermost inlined one first.
// For a return address, pass it less 1.
func Resolve(pc uintptr) []Frame {
	frame, _ := runtime.CallersFrames([]uintptr{pc + 1}).Next()
	return []Frame{{PC: pc, Function: frame.Function, File: frame.File, Line: frame.Line}}
}
