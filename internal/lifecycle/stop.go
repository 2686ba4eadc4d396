package lifecycle

import (
	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/cshim"
)

// stopState is why a thread may be asked to stop. Its groups can ask too.
type stopState struct {
	byHandle  bool
	byCall    bool // for the Go call that it runs now
	beacon    beacon
	onRequest []func()
}

// stopRequested leaves a request for one Go call out.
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
	stop := t.stopRequested()
	t.native.SetStop(stop || t.stop.byCall)
	if stop || t.stop.byCall {
		t.stop.beacon.light()
	}
	if stop {
		registry.toRun = append(registry.toRun, t.stop.onRequest...)
		t.stop.onRequest = nil
	}
}

func changeStop(h Handle, change func(*stopState)) error {
	return with(h, func(t *Thread) error {
		change(&t.stop)
		t.updateStop()
		return nil
	})
}

// RequestStop asks the thread to stop.
func RequestStop(h Handle) error { return changeStop(h, func(s *stopState) { s.byHandle = true }) }

// SetCallStop makes or withdraws a request that concerns only what the thread runs now.
func SetCallStop(h Handle, stop bool) error {
	return changeStop(h, func(s *stopState) { s.byCall = stop })
}

// OnStop runs fn, without the lock, once the thread or one of its groups is asked to stop. On a
// helper it lasts for the current job. It must be quick.
func OnStop(h Handle, fn func()) error {
	return changeStop(h, func(s *stopState) { s.onRequest = append(s.onRequest, fn) })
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

// Self returns the handle of the thread that the calling goroutine runs on, or 0.
func Self() Handle {
	if native := cshim.Self(); native != nil {
		return Handle(native.Handle())
	}
	return 0
}
