// Package lifecycle owns a thread's life: the registry, groups, shutdown, reclaiming and helpers.
//
// Functions that return a cshim.Step assume that they run inside a call from C, on the calling
// thread. One lock guards all records. Where such a function is called with the lock held, it
// releases it before it returns a step. The compatibility promise does not cover this package.
package lifecycle

import (
	"sync"

	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/cshim"
)

// Handle names a record. Handles of all kinds come from one sequence, and are never 0 or reused.
type Handle uint64

// record is anything that a handle can name.
type record interface{ kind() string }

// registry is guarded by lock and unlock, as are the fields of every record that can change.
var registry = struct {
	mu      sync.Mutex
	records map[Handle]record
	toWake  []*cshim.Bell // by the next unlock
	toRun   []func()      // likewise

	groups, helpers, callsPending       uint64
	allocatorFallbacks, overflowsCaught uint64
}{records: map[Handle]record{}}

func lock() { registry.mu.Lock() }

// unlock wakes parked threads only after it has let go, so that they do not run into the lock.
func unlock() {
	if len(registry.toWake) == 0 && len(registry.toRun) == 0 {
		registry.mu.Unlock()
		return
	}
	var few [4]*cshim.Bell
	bells, fns := append(few[:0], registry.toWake...), registry.toRun
	registry.toWake, registry.toRun = registry.toWake[:0], nil
	registry.mu.Unlock()
	for _, fn := range fns {
		fn()
	}
	for _, bell := range bells {
		bell.Wake()
	}
}

// finish releases the lock and ends the operation.
func finish(err error) cshim.Step {
	unlock()
	return cshim.Done(err)
}

// locked takes the lock for a continuation that expects it.
func locked(then cshim.Then) cshim.Then {
	return func(r cshim.Reply) cshim.Step {
		lock()
		return then(r)
	}
}

func nextHandle() Handle { return Handle(cshim.NextHandle()) }

// lookUp returns the record that a handle names, or nil.
func lookUp(h Handle) record {
	if r := registry.records[h]; r != nil {
		return r
	}
	gatherOne(h)
	return registry.records[h]
}

// find looks up a record of the wanted kind.
func find[R record](h Handle) (R, error) {
	found := lookUp(h)
	r, ok := found.(R)
	switch {
	case ok:
		return r, nil
	case found != nil:
		return r, Errorf(unix.ESRCH, "handle %d is of the wrong kind: it names a %s", h, found.kind())
	case h == 0 || uint64(h) > cshim.LastHandle():
		return r, Errorf(unix.ESRCH, "handle %d was never issued", h)
	default:
		return r, Errorf(unix.ESRCH, "handle %d is stale: it was already joined, released or detached", h)
	}
}

// with runs fn on a record, under the lock.
func with[R record](h Handle, fn func(R) error) error {
	lock()
	defer unlock()
	r, err := find[R](h)
	if err != nil {
		return err
	}
	return fn(r)
}

// threadOf returns the record of a live thread, or nil for nil.
func threadOf(native *cshim.Thread) *Thread {
	if native == nil {
		return nil
	}
	return lookUp(Handle(native.Handle())).(*Thread)
}
