package faults

import (
	"cmp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"
)

func TestTheLifeCycleFollowsItsModel(t *testing.T) {
	t.Parallel()
	program := suite(t, "puppet.c", "ways.c")
	rapid.Check(t, func(t *rapid.T) {
		l := &lifeCycle{puppet: startPuppet(t, program), model: model{usual: &group{}}}
		l.CreateGroup(t)
		t.Repeat(rapid.StateMachineActions(l))
		l.windUp(t)
	})
}

// lifeCycle applies each operation to the library and to the model. Any operation may get any
// handle, stale ones and those of the other kind too, unless it would then block for good.
type lifeCycle struct {
	*puppet
	model
	slots      uint64
	lastHandle uint64
}

// recent favours the latest items, which are the likeliest to be alive.
func recent[T any](t *rapid.T, items []T) T {
	if len(items) == 0 {
		t.Skip("nothing to apply it to")
	}
	return items[len(items)-1-rapid.IntRange(0, len(items)-1).Draw(t, "age")]
}

func (l *lifeCycle) issued(t *rapid.T, handle uint64) uint64 {
	require.Greater(t, handle, l.lastHandle)
	l.lastHandle = handle
	return handle
}

func (l *lifeCycle) run(k *task) {
	k.state = running
	l.expect(0, "began", k.slot)
}

func (l *lifeCycle) runNextCall(g *group) {
	if k := l.nextCall(g); k != nil {
		l.run(k)
	}
}

// awaitEnd waits in one of the ways that there are. A released handle may be gone before that.
func (l *lifeCycle) awaitEnd(t *rapid.T, k *task) {
	verb := rapid.SampledFrom([]string{"wait", "poll"}).Draw(t, "by")
	code, _ := l.ask(verb, k.handle, rapid.SampledFrom([]uint64{forever, 600000}).Draw(t, "timeout"))
	require.Contains(t, []unix.Errno{0, codeIf(k.released, unix.ESRCH)}, code)
}

// drawGroup returns a group, a handle that names it, and the status of looking that up.
func (l *lifeCycle) drawGroup(t *rapid.T) (*group, uint64, unix.Errno) {
	if rapid.IntRange(0, 3).Draw(t, "current") == 3 {
		return l.current(), 0, 0
	}
	g := recent(t, l.groups)
	return g, g.handle, g.status()
}

func (l *lifeCycle) Create(t *rapid.T) {
	g, handle, status := l.drawGroup(t)
	k := &task{group: g, released: rapid.Bool().Draw(t, "released"), background: rapid.Bool().Draw(t, "background")}
	if rapid.Bool().Draw(t, "suspended") {
		k.state = suspended
	}
	l.create(t, k, cmp.Or(status, l.admission(g, false)), handle, k.flags(), rapid.Uint64Range(0, 7).Draw(t, "setup"))
}

// CreatePlain joins a few threads without options and leaves one running. Those take a shorter way.
func (l *lifeCycle) CreatePlain(t *rapid.T) {
	for rounds := rapid.IntRange(0, 2).Draw(t, "joined"); rounds >= 0; rounds-- {
		k := &task{group: l.current()}
		if l.create(t, k, l.admission(k.group, false), 0, 0, 0); rounds > 0 && k.handle != 0 {
			l.end(t, k)
		}
	}
}

func (l *lifeCycle) create(t *rapid.T, k *task, want unix.Errno, group, flags, setup uint64) {
	k.slot = l.slots
	l.slots++
	handle := l.expect(want, "create", group, flags, k.slot, setup)[0]
	if want != 0 {
		require.Zero(t, handle)
		return
	}
	k.handle = l.issued(t, handle)
	l.tasks = append(l.tasks, k)
	if k.state != suspended {
		l.run(k)
	}
}

func (l *lifeCycle) BeginCall(t *rapid.T) {
	g := recent(t, l.groups)
	k := &task{group: g, slot: l.slots, state: suspended, isCall: true, background: true}
	l.slots++
	want := cmp.Or(g.status(), codeIf(g.closed, unix.ESHUTDOWN))
	if handle := l.expect(want, "call_begin", g.handle, k.slot)[0]; want == 0 {
		k.handle = l.issued(t, handle)
		l.tasks = append(l.tasks, k)
		l.runNextCall(g)
	}
}

func (l *lifeCycle) Resume(t *rapid.T) {
	k := recent(t, l.tasks)
	if l.expect(k.status(false), "resume", k.handle); !k.isCall && k.state == suspended {
		l.run(k)
	}
}

func (l *lifeCycle) End(t *rapid.T) {
	l.end(t, recent(t, l.find(func(k *task) bool { return k.state == running })))
}

func (l *lifeCycle) end(t *rapid.T, k *task) {
	ending := rapid.Uint64Range(0, uint64(len(outcomeOf)-1)).Draw(t, "ending")
	l.expect(0, "end", k.slot, ending)
	k.state, k.outcome = ended, outcomeOf[ending]
	k.result = bit(k.joinStatus() == 0) * (1000 + ending)
	if k.released || rapid.Bool().Draw(t, "waits") {
		l.awaitEnd(t, k)
	} else {
		l.join(t, k, k.isCall)
	}
	l.runNextCall(k.group)
}

func (l *lifeCycle) Join(t *rapid.T) {
	k := recent(t, l.tasks)
	// The other kind's function is refused at once, so it suits a task that still runs.
	l.join(t, k, k.isCall == (k.state == ended || k.released))
}

func (l *lifeCycle) join(t *rapid.T, k *task, asCall bool) {
	verb := map[bool]string{false: "join", true: "call_end"}[asCall]
	if refusal := k.ownerStatus(asCall); refusal != 0 {
		l.expect(refusal, verb, k.handle)
		return
	}
	require.Equal(t, k.result, l.expect(k.joinStatus(), verb, k.handle)[0])
	k.released = true
}

func (l *lifeCycle) Release(t *rapid.T) {
	k, asCall := recent(t, l.tasks), rapid.Bool().Draw(t, "as a call")
	want := k.ownerStatus(asCall)
	l.expect(want, map[bool]string{false: "release", true: "call_release"}[asCall], k.handle)
	k.released = k.released || want == 0
}

func (l *lifeCycle) Stop(t *rapid.T) {
	k := recent(t, l.tasks)
	l.expect(k.status(false), "stop", k.handle)
	k.stopped = true
}

func (l *lifeCycle) SetBackground(t *rapid.T) {
	k, background := recent(t, l.tasks), rapid.Bool().Draw(t, "background")
	if l.expect(k.status(false), "background", k.handle, bit(background)); !k.isCall && k.state != ended {
		k.background = background
	}
}

// Look is an action of its own because waiting changes how the library learns of an end.
func (l *lifeCycle) Look(t *rapid.T) {
	k := recent(t, l.tasks)
	l.expect(cmp.Or(k.status(k.isCall), codeIf(k.state != ended, unix.ETIMEDOUT)), "wait", k.handle, 0)
	require.Equal(t, bit(k.state == ended && !k.stale()), l.expect(k.status(k.isCall), "poll", k.handle, 0)[0])
	if stopped := l.expect(k.status(false), "poll_stop", k.handle)[0]; k.status(false) == 0 {
		require.Equal(t, bit(k.stopped || k.group.stopped || k.state == ended), stopped)
	}
}

func (l *lifeCycle) Trim(*rapid.T) { l.expect(0, "trim") }

func (l *lifeCycle) Attach(t *rapid.T) {
	g, handle, status := l.drawGroup(t)
	want := cmp.Or(status, l.admission(g, true))
	if l.expect(want, "attach", handle); want == 0 {
		l.scopes = append(l.scopes, g)
	}
}

func (l *lifeCycle) Detach(*rapid.T) {
	l.expect(codeIf(len(l.scopes) == 0, unix.EINVAL), "detach")
	l.scopes = l.scopes[:max(len(l.scopes)-1, 0)]
}

func (l *lifeCycle) CreateGroup(t *rapid.T) {
	if slices.ContainsFunc(l.groups, func(g *group) bool { return !g.closed && !g.released }) && rapid.IntRange(0, 3).Draw(t, "another") > 0 {
		return
	}
	g := &group{maxThreads: rapid.Uint64Range(0, 3).Draw(t, "cap"), maxHelpers: rapid.Uint64Range(1, 2).Draw(t, "helpers")}
	g.handle = l.issued(t, l.expect(0, "group_create", g.maxThreads, g.maxHelpers)[0])
	l.groups = append(l.groups, g)
}

func (l *lifeCycle) ChangeGroup(t *rapid.T) {
	switch g := recent(t, l.groups); rapid.IntRange(0, 2).Draw(t, "change") {
	case 0:
		want := cmp.Or(g.status(), codeIf(g.hooksRan, unix.ESHUTDOWN))
		l.expect(want, "group_at_exit", g.handle)
		g.hooks += bit(want == 0)
	case 1:
		l.expect(g.status(), "group_stop", g.handle)
		g.stopped = g.stopped || !g.released
	default:
		l.expect(g.status(), "group_release", g.handle)
		g.released = true
	}
}

func (l *lifeCycle) Shutdown(t *rapid.T) { l.shutdown(t, recent(t, l.groups)) }

func (l *lifeCycle) shutdown(t *rapid.T, g *group) {
	left := l.find(func(k *task) bool { return k.group == g && k.state == running })
	if g.released || slices.ContainsFunc(left, func(k *task) bool { return !k.background }) {
		l.expect(cmp.Or(g.status(), unix.ETIMEDOUT), "group_shutdown", g.handle, 0)
		return
	}
	dropped := l.find(func(k *task) bool { return k.group == g && k.state == suspended })
	if len(left) == 0 {
		l.expect(0, "group_shutdown", g.handle, forever)
	} else {
		code, _ := l.ask("group_shutdown", g.handle, 0)
		require.Contains(t, []unix.Errno{unix.EBUSY, codeIf(len(dropped) > 0, unix.ETIMEDOUT)}, code)
		for _, k := range dropped {
			l.awaitEnd(t, k)
		}
		l.expect(unix.EBUSY, "group_shutdown", g.handle, 0)
	}
	for _, k := range dropped {
		k.state, k.outcome = ended, cancelled
	}
	l.hooksRun += g.hooks
	g.hooks, g.hooksRan, g.closed, g.stopped = 0, true, true, true
}

// Check runs after every action. It does not always look, since that too can change the way taken.
func (l *lifeCycle) Check(t *rapid.T) {
	if rapid.Bool().Draw(t, "looks") {
		l.compare(t)
	}
}

func (l *lifeCycle) compare(t *rapid.T) {
	counts := l.expect(0, "count")
	require.Equal(t, append(l.counts(), l.hooksRun), counts[:4], "threads, handles, calls and hooks")
	require.Equal(t, len(l.scopes) > 0, counts[4] != 0, "thread_self")
	for _, k := range l.tasks[max(len(l.tasks)-3, 0):] {
		if info := l.expect(k.status(false), "info", k.handle); k.status(false) == 0 {
			k.group.handle = cmp.Or(k.group.handle, info[3]) // only this tells the default group's
			require.Equal(t, []uint64{k.state, k.outcome, k.group.handle}, []uint64{info[0], info[1], info[3]})
			if k.state != ended {
				require.Equal(t, k.flags(), info[2]&(autoRelease|background|foreground|suspendedFlag))
			}
		}
	}
}

// windUp ends whatever is left, and requires that nothing stays.
func (l *lifeCycle) windUp(t *rapid.T) {
	for _, k := range l.tasks {
		if k.state == suspended {
			l.expect(0, "resume", k.handle)
			l.run(k)
		}
		if k.state == running {
			l.end(t, k)
		}
		l.join(t, k, k.isCall)
	}
	for len(l.scopes) > 0 {
		l.Detach(t)
	}
	// The idle helpers of a group that was released first stay for a while, and keep it alive.
	lingers := l.count(func(k *task) bool { return k.isCall && k.group.released }) > 0
	for _, g := range l.groups {
		l.shutdown(t, g)
		l.expect(g.status(), "group_release", g.handle)
		g.released = true
	}
	if l.compare(t); !lingers {
		require.Zero(t, l.expect(0, "count")[5], "stacks, states, groups and callbacks")
	}
}
