package lifecycle

import (
	"encoding/binary"
	"fmt"
	"math"

	"golang.org/x/sys/unix"
)

// beacon is an eventfd that becomes readable for good. Users get duplicates, so they can close
// theirs at any time. The zero value has no descriptor yet.
type beacon struct {
	fd   int
	open bool
}

// duplicate returns a new descriptor for the beacon.
func (b *beacon) duplicate() (int, error) {
	first := !b.open
	if first {
		fd, err := unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_SEMAPHORE)
		if err != nil {
			return -1, fmt.Errorf("cannot make a descriptor: eventfd: %w", err)
		}
		*b = beacon{fd, true}
	}
	fd, err := unix.FcntlInt(uintptr(b.fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		if first {
			b.close()
		}
		return -1, fmt.Errorf("cannot make a descriptor: dup: %w", err)
	}
	return fd, nil
}

// light makes the duplicates readable, with a count that no reader can use up, and lets go.
func (b *beacon) light() {
	if b.open {
		_, _ = unix.Write(b.fd, binary.NativeEndian.AppendUint64(nil, math.MaxInt64))
		b.close()
	}
}

func (b *beacon) close() {
	if b.open {
		_ = unix.Close(b.fd)
		b.open = false
	}
}

// OpenFD returns a descriptor that is readable once the thread or call has ended.
func OpenFD(h Handle) (int, error) {
	fd := -1
	err := with(h, func(t task) (err error) {
		f := t.base()
		if fd, err = f.endBeacon.duplicate(); f.over {
			f.endBeacon.light()
		}
		watch(t)
		return err
	})
	return fd, err
}
