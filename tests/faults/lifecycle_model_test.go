package faults

import (
	"math"
	"slices"

	"golang.org/x/sys/unix"
)

// This file is what threadshim.h promises, as plain data.

const forever = math.MaxUint64

// The header's flags, states and outcomes.
const (
	autoRelease, background, foreground, suspendedFlag = 1, 2, 4, 8
	suspended, running, ended                          = 1, 2, 4
	returned, exited, cancelled, failed                = 1, 2, 3, 4
)

// outcomeOf is indexed by enum ending of testdata/ways.h.
var outcomeOf = []uint64{returned, exited, exited, exited, cancelled, failed, failed}

// task is a thread or a call. A call counts as suspended while it is queued.
type task struct {
	handle, slot                  uint64
	group                         *group
	isCall                        bool
	state, outcome, result        uint64
	released, background, stopped bool
}

// stale reports whether the handle names nothing any more.
func (k *task) stale() bool { return k.released && k.state == ended }

// status is that of a call that wants a handle of the given kind.
func (k *task) status(wantsCall bool) unix.Errno {
	return codeIf(k.stale() || k.isCall != wantsCall, unix.ESRCH)
}

// ownerStatus is that of a call that takes the handle over.
func (k *task) ownerStatus(wantsCall bool) unix.Errno {
	return codeIf(k.released || k.isCall != wantsCall, unix.ESRCH)
}

func (k *task) joinStatus() unix.Errno {
	return map[uint64]unix.Errno{cancelled: unix.ECANCELED, failed: unix.EOWNERDEAD}[k.outcome]
}

func (k *task) flags() uint64 {
	flags := uint64(foreground)
	if k.background {
		flags = background
	}
	return flags | bit(k.released)*autoRelease | bit(k.state == suspended)*suspendedFlag
}

type group struct {
	handle, maxThreads, maxHelpers, hooks uint64
	released, stopped, closed, hooksRan   bool
}

func (g *group) status() unix.Errno { return codeIf(g.released, unix.ESRCH) }

type model struct {
	tasks    []*task
	groups   []*group
	usual    *group   // the default one
	scopes   []*group // the attaches of the thread that makes the calls
	hooksRun uint64
}

func (m *model) find(picks func(*task) bool) []*task {
	return slices.DeleteFunc(slices.Clone(m.tasks), func(k *task) bool { return !picks(k) })
}

func (m *model) count(picks func(*task) bool) uint64 { return uint64(len(m.find(picks))) }

// current is the group that handle 0 stands for.
func (m *model) current() *group {
	if len(m.scopes) == 0 {
		return m.usual
	}
	return m.scopes[len(m.scopes)-1]
}

// admission is the status of a create, or of an attach, in a group that was found.
func (m *model) admission(g *group, attaching bool) unix.Errno {
	attached := slices.Contains(m.scopes, g)
	members := bit(attached) + m.count(func(k *task) bool { return k.group == g && !k.isCall && k.state != ended })
	switch {
	case g.closed:
		return unix.ESHUTDOWN
	case attaching && attached:
		return 0
	}
	return codeIf(g.maxThreads > 0 && members >= g.maxThreads, unix.EAGAIN)
}

// nextCall returns the call of the group that may begin now, or nil.
func (m *model) nextCall(g *group) *task {
	calls := func(state uint64) []*task {
		return m.find(func(k *task) bool { return k.group == g && k.isCall && k.state == state })
	}
	if queued := calls(suspended); len(queued) > 0 && uint64(len(calls(running))) < g.maxHelpers {
		return queued[0]
	}
	return nil
}

// counts returns the live threads, the handles and the pending calls.
func (m *model) counts() []uint64 {
	handles := bit(len(m.scopes) > 0) + m.count(func(k *task) bool { return !k.stale() })
	for _, g := range m.groups {
		handles += bit(!g.released)
	}
	return []uint64{
		bit(len(m.scopes) > 0) + m.count(func(k *task) bool { return !k.isCall && k.state != ended }),
		handles,
		m.count(func(k *task) bool { return k.isCall && k.state != ended }),
	}
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

func codeIf(refused bool, code unix.Errno) unix.Errno { return unix.Errno(bit(refused)) * code }
