package lifecycle

import (
	"slices"

	"golang.org/x/sys/unix"
)

// stopState is why a thread may be asked to stop. Its groups can ask too.
type stopState struct {
	byHandle bool
	beacon   beacon
	watches  []*StopWatch
}

// stopRequested leaves out the requests that concern one Go function.
func (t *Thread) stopRequested() bool {
	if t.worker != nil && t.worker.pool.finalizes {
		return t.stop.byHandle // a shutdown wants finalizers done, not cut short
	}
	for s := t.scope; s != nil; s = s.outer {
		if s.group.stopRequested {
			return true
		}
	}
	return t.stop.byHandle
}

// updateStop shows the thread whether it should stop. Call it after any change to the reasons.
func (t *Thread) updateStop() {
	if t.native == nil {
		return
	}
	wholeThread := t.stopRequested()
	stop := wholeThread
	for _, w := range t.stop.watches {
		stop = stop || w.requested
		if wholeThread && w.onStop != nil {
			registry.toRun, w.onStop = append(registry.toRun, w.onStop), nil
		}
	}
	if t.native.SetStop(stop); stop {
		t.stop.beacon.light()
	}
}

// RequestStop asks the thread to stop.
func RequestStop(h Handle) error {
	return with(h, func(t *Thread) error {
		t.stop.byHandle = true
		t.updateStop()
		return nil
	})
}

// StopWatch ties one Go function's context to the stop requests of the thread that runs it.
type StopWatch struct {
	thread    *Thread
	onStop    func() // nil once it has run
	requested bool
}

// WatchStop runs onStop, without the lock, once the live thread or one of its groups is asked to
// stop. It must be quick.
func WatchStop(h Handle, onStop func()) *StopWatch {
	w := &StopWatch{thread: &Thread{}, onStop: onStop}
	_ = with(h, func(t *Thread) error {
		w.thread, t.stop.watches = t, append(t.stop.watches, w)
		t.updateStop()
		return nil
	})
	return w
}

// Request asks the thread to stop, until End. After End it does nothing.
func (w *StopWatch) Request() {
	lock()
	defer unlock()
	w.requested = true
	w.thread.updateStop()
}

// End ends the watch and withdraws its request.
func (w *StopWatch) End() {
	lock()
	defer unlock()
	stop := &w.thread.stop
	stop.watches = slices.DeleteFunc(stop.watches, func(other *StopWatch) bool { return other == w })
	w.thread.updateStop()
}

// OpenStopFD returns a descriptor that is readable once the thread is asked to stop or has ended.
func OpenStopFD(h Handle) (int, error) {
	fd := -1
	err := with(h, func(t *Thread) (err error) {
		if fd, err = t.stop.beacon.duplicate(); t.native == nil {
			t.stop.beacon.light()
		}
		t.updateStop()
		watch(t)
		return err
	})
	return fd, err
}

// Signal sends a signal to a thread that is not dead. The lock keeps it from being reclaimed.
func Signal(h Handle, signal int) error {
	return with(h, func(t *Thread) error {
		noteFinished()
		if t.state >= StateEnding {
			return Errorf(unix.ESRCH, "%v has ended", t)
		}
		if pthread, tid := t.native.IDs(); t.spawning && (pthread == 0 || tid == 0) {
			return Errorf(unix.ESRCH, "%v has not started yet", t)
		}
		switch code := t.native.Signal(signal); code {
		case 0:
			return nil
		case unix.EINVAL:
			return Errorf(code, "%d is not a signal that can be sent", signal)
		default:
			return Errorf(code, "cannot signal %v: %v", t, code)
		}
	})
}
