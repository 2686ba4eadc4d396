package cshim

import "sync"

// ticket names a Then to C, which cannot hold Go pointers. It is never 0, and is redeemed once. It
// does the job of a cgo.Handle at a tenth of the cost, which every step pays.
type ticket uintptr

var tickets struct {
	sync.Mutex
	thens []Then
	free  []ticket
}

func issue(then Then) ticket {
	tickets.Lock()
	defer tickets.Unlock()
	last := len(tickets.free) - 1
	if last < 0 {
		tickets.thens = append(tickets.thens, then)
		return ticket(len(tickets.thens))
	}
	t := tickets.free[last]
	tickets.thens[t-1], tickets.free = then, tickets.free[:last]
	return t
}

func (t ticket) redeem() Then {
	tickets.Lock()
	defer tickets.Unlock()
	then := tickets.thens[t-1]
	tickets.thens[t-1], tickets.free = nil, append(tickets.free, t)
	return then
}
