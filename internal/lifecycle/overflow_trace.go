package lifecycle

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/threadshim/threadshim/cshim"
	"github.com/threadshim/threadshim/internal/symbol"
)

// How much of a backtrace is shown: places up to the end of the recursion, places beyond it, and
// the names of functions that recur.
const innerPlaces, outerPlaces, recurringNames = 12, 8, 4

// backtrace gives a line, indented, for each of the innermost places, then one for the rest of the
// recursion, and then the way into it.
func backtrace(trace cshim.Trace) string {
	pcs, recursionEnd := make([]uintptr, len(trace.Places)), 0
	for i, place := range trace.Places {
		if pcs[i] = place.PC; place.Frames > 1 {
			recursionEnd = i + 1
		}
	}
	frames := symbol.ResolveAll(pcs)

	var lines, names []string
	show := func(i int) {
		for _, frame := range frames[i] {
			lines = append(lines, frame.String())
		}
	}
	var folded uint64
	for i, place := range trace.Places[:recursionEnd] {
		if i < innerPlaces {
			show(i)
			place.Frames--
		}
		outer := frames[i][len(frames[i])-1]
		if name := cmp.Or(outer.Function, outer.String()); place.Frames > 0 && !slices.Contains(names, name) {
			names = append(names, name)
		}
		folded += place.Frames
	}
	if len(names) > recurringNames {
		names = append(names[:recurringNames], "others")
	}
	if folded > 0 {
		lines = append(lines, moreFrames(folded)+" of "+strings.Join(names, ", "))
	}

	end := min(len(pcs), max(recursionEnd, innerPlaces)+outerPlaces)
	for i := recursionEnd; i < end; i++ {
		show(i)
	}
	if rest := uint64(len(pcs)-end) + trace.Omitted; rest > 0 {
		lines = append(lines, moreFrames(rest))
	}
	return "  " + strings.Join(lines, "\n  ")
}

func moreFrames(count uint64) string {
	if count == 1 {
		return "... 1 more frame"
	}
	digits := strconv.FormatUint(count, 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return fmt.Sprintf("... %s more frames", digits)
}
