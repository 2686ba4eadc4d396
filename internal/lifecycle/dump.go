package lifecycle

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/internal/symbol"
)

var (
	roleNames  = [...]string{Secondary: "secondary", Attached: "attached", Main: "main", Primary: "primary", Helper: "helper"}
	stateNames = [...]string{StateSuspended: "suspended", StateRunning: "running", StateEnding: "ending", StateEnded: "ended"}
)

// row is what a dump shows of a live thread.
type row struct {
	Info
	stopping bool
	errno    unix.Errno
	locale   string
	origin   uintptr
	depth    uintptr // for a thread that is not measured, at most this
}

func liveThreads() (rows []row) {
	lock()
	defer unlock()
	gather()
	noteFinished()
	for _, r := range registry.records {
		if t, ok := r.(*Thread); ok && t.native != nil {
			state := t.native.State()
			rows = append(rows, row{t.info(), t.stopRequested(), state.Errno(), state.LocaleLabel(), t.origin, t.depth()})
		}
	}
	slices.SortFunc(rows, func(a, b row) int { return cmp.Compare(a.Handle, b.Handle) })
	return rows
}

// Dump returns a table of the live threads.
func Dump() string { return dump(liveThreads()) }

func dump(rows []row) string {
	var text strings.Builder
	fmt.Fprintf(&text, "live threads: %d\n", len(rows))
	if len(rows) == 0 {
		return text.String()
	}
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tID\tTID\tROLE\tGROUP\tSTATE\tAGE\tSTACK\tERRNO\tLOCALE\tCREATED AT")
	origins := map[uintptr]string{0: "-"}
	for _, r := range rows {
		if origins[r.origin] == "" {
			origins[r.origin] = describeOrigin(r.origin)
		}
		fmt.Fprintf(table, "%s\t%d\t%d\t%s\t%d\t%s\t%v\t%s\t%s\t%s\t%s\n", cell(r.Name), r.Handle, r.TID, r.role(),
			r.Group, r.state(), r.Age.Round(time.Millisecond), r.stack(), r.errnoName(),
			cell(cmp.Or(r.locale, "global")), origins[r.origin])
	}
	_ = table.Flush()
	return text.String()
}

// cell quotes a user's text if it could be mistaken for anything else in a table.
func cell(text string) string {
	if text == "" {
		return "-"
	}
	if quoted := strconv.Quote(text); len(quoted) != len(text)+2 || text == "-" || strings.Contains(text, " ") {
		return quoted
	}
	return text
}

func (r *row) role() string {
	if r.Flags&Background != 0 {
		return roleNames[r.Role] + ",background"
	}
	return roleNames[r.Role]
}

func (r *row) state() string {
	if r.stopping && r.State == StateRunning {
		return "stopping"
	}
	return stateNames[r.State]
}

func (r *row) stack() string {
	switch {
	case r.Flags&MeasureStack != 0:
		return formatSize(r.StackPeak) + " of " + formatSize(r.StackSize)
	case r.depth != 0:
		return "<= " + formatSize(r.depth) + " of " + formatSize(r.StackSize)
	}
	return "? of " + formatSize(r.StackSize)
}

func (r *row) errnoName() string {
	return cmp.Or(unix.ErrnoName(r.errno), strconv.Itoa(int(int32(r.errno))))
}

func describeOrigin(returnAddress uintptr) string {
	frame := symbol.Resolve(returnAddress - 1)[0]
	frame.File = filepath.Base(cmp.Or(frame.File, "."))
	if frame.Line == 0 {
		frame.File = ""
	}
	return printable(frame.String())
}

func formatSize(size uintptr) string {
	value, units := float64(size)/1024, []string{"KiB", "MiB", "GiB"}
	for value >= 1024 && len(units) > 1 {
		value, units = value/1024, units[1:]
	}
	return strings.TrimSuffix(strconv.FormatFloat(value, 'f', 1, 64), ".0") + " " + units[0]
}

// WriteDump writes the table to a descriptor.
func WriteDump(fd int) error {
	if err := writeAll(fd, Dump()); err != nil {
		return fmt.Errorf("cannot write to descriptor %d: %w", fd, err)
	}
	return nil
}

// writeAll does not use package os, which would close the descriptor or raise SIGPIPE by itself.
func writeAll(fd int, text string) error {
	for rest := []byte(text); len(rest) > 0; {
		n, err := unix.Write(fd, rest)
		if errors.Is(err, unix.EAGAIN) { // a host's non-blocking pipe is full
			_, err = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}, -1)
		}
		if err != nil && !errors.Is(err, unix.EINTR) {
			return err
		}
		rest = rest[max(n, 0):]
	}
	return nil
}
