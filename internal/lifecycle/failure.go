package lifecycle

import (
	"cmp"
	"strings"
	"unicode"

	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/cshim"
)

func init() { cshim.Hooks.Failed = failed }

const noMessage = "no message was given"

// report writes a line to stderr. It is called without the lock, since that can block.
func report(text string) { _ = writeAll(unix.Stderr, "threadshim: "+printable(text)+"\n") }

// printable keeps users' text from steering a terminal, and indents its further lines so that none
// can pass for a report of its own.
func printable(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
	return strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n  ")
}

// SetFailure makes the calling thread, or the job that it runs, count as failed once it ends. The
// outcome is cshim.Failed or cshim.Overflowed. The first failure wins.
func SetFailure(self *cshim.Thread, outcome cshim.Outcome, text string) error {
	if self == nil {
		return Errorf(unix.EINVAL, "this thread was neither created nor attached")
	}
	lock()
	defer unlock()
	if outcome == cshim.Overflowed {
		registry.overflowsCaught++
	}
	threadOf(self).fail(outcome, text)
	return nil
}

func (t *Thread) fail(outcome cshim.Outcome, text string) {
	if !t.failed() {
		t.outcome, t.failure = outcome, cmp.Or(text, noMessage)
	}
	t.native.SetFailed(true)
}

// CountOverflow counts a caught overflow that fails no thread, such as one in a Go pool.
func CountOverflow() {
	lock()
	defer unlock()
	registry.overflowsCaught++
}

// Fail is SetFailure for a thread that ends next. One that is not managed is reported at once.
func Fail(self *cshim.Thread, text string) {
	if SetFailure(self, cshim.Failed, text) == nil {
		return
	}
	who := "a thread that is not attached"
	if int32(unix.Gettid()) == mainTID {
		who = "the main thread"
	}
	report(who + " failed: " + cmp.Or(text, noMessage))
}

// failed acts on the failure of a created thread, on that thread, before its destructors run.
func failed(c *cshim.Caller) cshim.Step {
	lock()
	t := threadOf(c.Self())
	t.fail(cshim.Failed, "") // in case its stack was too full to tell Go
	return t.escalate(c, func(cshim.Reply) cshim.Step { return finish(nil) })
}

// escalate does what a thread's failure means beyond the thread. It is called with the lock held,
// and so is then.
func (t *Thread) escalate(c *cshim.Caller, then cshim.Then) cshim.Step {
	g := t.first.group
	exits := t.role == Primary || g.ExitOnFailure
	if t.worker != nil && t.worker.job != nil && !t.worker.pool.finalizes {
		return then(cshim.Reply{}) // the call's owner gets it
	}
	if !exits && !t.failureIsFatal && !t.released {
		return then(cshim.Reply{}) // a joiner may still collect it
	}
	if line := unreportedFailure(t); line != "" {
		unlock()
		report(line)
		lock()
	}
	switch {
	case t.failureIsFatal:
		return g.exitProcess(c, 1, then)
	case exits:
		return g.requestExit(c, 1, then)
	}
	return then(cshim.Reply{})
}

// Strand writes the calling thread off as failed, although it can never end: runtime.Goexit has
// trapped it in Go. Everybody who waits for it goes on. It keeps its stack and state.
func Strand(c *cshim.Caller, text string) cshim.Step {
	lock()
	t := threadOf(c.Self())
	if t == nil {
		return finish(nil)
	}
	t.fail(cshim.Failed, text)
	return t.escalate(c, func(r cshim.Reply) cshim.Step {
		end := func(cshim.Reply) cshim.Step {
			t.end()
			return finish(nil)
		}
		if t.worker != nil && !t.worker.left {
			return t.worker.lost(end)
		}
		return end(r)
	})
}
