package lifecycle

import "github.com/threadshim/threadshim/cshim"

// overflowReserve is the room in which a thread recovers from a caught overflow.
const overflowReserve = 128 << 10

// prepareCreate runs once, when the reaper has started.
func prepareCreate(*cshim.Host) {}

// prepareAttach runs before every attach, without the lock.
func prepareAttach() {}

// serveOverflows runs at the start of each of the reaper's rounds, without the lock.
func serveOverflows() {}
