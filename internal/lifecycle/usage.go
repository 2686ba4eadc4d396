package lifecycle

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/cshim"
)

func init() { cshim.Hooks.ProcessExits = processExits }

// maxNames bounds the report's memory in a program that gives every thread a new name.
const maxNames = 1000

// usage is the stack use of the measured threads of one name.
type usage struct {
	threads    int
	peak, size uintptr // of the one that came closest to its limit
}

func (u usage) share() float64 { return float64(u.peak) / float64(u.size) }

type usageByName map[string]usage

// endedUsage is guarded by the lock.
var endedUsage = usageByName{}

func (all usageByName) add(name string, peak, size uintptr) {
	if _, known := all[name]; !known && len(all) >= maxNames {
		name = "(other names)"
	}
	u, one := all[name], usage{1, peak, size}
	if u.threads == 0 || one.share() > u.share() {
		u.peak, u.size = peak, size
	}
	u.threads++
	all[name] = u
}

// depth returns the most that a created thread can have used of its stack so far.
func (t *Thread) depth() uintptr {
	if t.stack == nil || t.native.FirstFrame() == 0 {
		return 0
	}
	if t.outcome == cshim.Overflowed { // perhaps by one large frame, which touched little
		return t.stackSize
	}
	first := t.native.FirstFrame()
	return min(first-min(first, t.stack.Deepest()), t.stackSize)
}

// Report returns the peak stack use by thread name, and the threads that are live.
func Report() string {
	rows := liveThreads()
	lock()
	all := maps.Clone(endedUsage)
	unlock()
	for _, r := range rows {
		if r.Flags&MeasureStack != 0 {
			all.add(r.Name, r.StackPeak, r.StackSize)
		}
	}

	var text strings.Builder
	text.WriteString("peak stack use by thread name:\n")
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tTHREADS\tPEAK\tOF\tUSE")
	for _, name := range slices.SortedFunc(maps.Keys(all), func(a, b string) int {
		return cmp.Or(cmp.Compare(all[b].share(), all[a].share()), cmp.Compare(a, b))
	}) {
		const width = 20
		u := all[name]
		bar := int(u.share()*width + 0.999)
		fmt.Fprintf(table, "%s\t%d\t%s\t%s\t[%s%s] %3.0f%%\n", cell(name), u.threads, formatSize(u.peak),
			formatSize(u.size), strings.Repeat("#", bar), strings.Repeat(".", width-bar), 100*u.share())
	}
	_ = table.Flush()
	return text.String() + dump(rows)
}

// processExits has the last word: failures that nobody collected, and the report if it was asked for.
func processExits(*cshim.Caller) cshim.Step {
	reclaimDead(everyThread)
	var lines []string
	lock()
	for _, h := range slices.Sorted(maps.Keys(registry.records)) {
		if t, ok := registry.records[h].(task); ok {
			lines = append(lines, unreportedFailure(t))
		}
	}
	unlock()
	for _, line := range lines {
		if line != "" {
			report(line)
		}
	}
	if reporting {
		_ = writeAll(unix.Stderr, "threadshim: "+Report())
	}
	return cshim.Done(nil)
}
