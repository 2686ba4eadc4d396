package main

// A peer is a workload program to compare with.
type peer struct {
	program, title string
	packages       string // the Debian packages that its build needs
}

var peers = []peer{
	{"pthreads", "glibc", "libc6-dev"},
	{"bare", "bare warm stacks", "libc6-dev"},
	{"stdthread", "libstdc++", "g++"},
	{"libuv", "libuv", "libuv1-dev"},
	{"cpython", "CPython", "libpython3-dev"},
	{"boehm", "Boehm GC", "libgc-dev"},
	{"jni", "JNI", "default-jdk-headless"},
	{"mono", "Mono", "libmono-2.0-dev and mono-mcs"},
	{"channels", "a locked goroutine", "golang-go"},
}

// A run is a workload program and the work that it is asked for.
type run struct{ program, work string }

// targetCores is the number of cores on which the targets hold.
const targetCores = 2

// A row is one figure of one of our runs. Every peer that has the same work is compared with it.
type row struct {
	name, title string
	ours        run
	figure      string

	baseline     run // the comparison that has the target, and that the chart shows
	baselineName string
	target       target

	heavy bool // of the peers, only glibc runs it
	once  bool // a size, which hardly varies
}

// A target bounds either the ratio to the baseline, or our own figure.
type target struct {
	kind  targetKind
	limit float64
}

type targetKind int

const (
	noTarget targetKind = iota
	ratioAtMost
	figureAtMost
	figureAtMostWithGuardRegions
)

const (
	kib = 1 << 10
	mib = 1 << 20
)

func timed(work, title, baseline string, limit float64) row {
	r := row{name: work, title: title, ours: run{"threadshim", work}, figure: "ns", baseline: run{baseline, work}}
	if limit > 0 {
		r.target = target{ratioAtMost, limit}
	}
	return r
}

func (r row) calling(baselineName string) row {
	r.baselineName = baselineName
	return r
}

func sized(work, title, figure string, t target) row {
	return row{
		name: work, title: title, ours: run{"threadshim", work}, figure: figure,
		baseline: run{"pthreads", work}, target: t, heavy: true, once: true,
	}
}

var rows = []row{
	timed("serial", "Create and join, one at a time", "pthreads", 1.10),
	timed("burst", "1,000 at once, warm", "pthreads", 0.60),
	timed("cold", "1,000 at once, cold", "pthreads", 0),
	timed("stack", "Each touches 256 KiB of stack", "pthreads", 0.30),
	timed("parallel", "4 threads creating at once", "pthreads", 0),
	timed("calls", "Asynchronous calls, 1,000 in flight", "pthreads", 0.10).calling("a pthread each"),
	timed("attach", "Attach and detach", "cpython", 1.00),
	timed("rand", "crt_rand", "pthreads", 1.20).calling("rand_r"),
	timed("strtok", "crt_strtok", "pthreads", 1.20).calling("strtok_r"),
	timed("lock", "Uncontended critical section", "pthreads", 1.20).calling("a recursive mutex"),
	{
		name: "pool", title: "Pool.Do", ours: run{"pool", "pool"}, figure: "ns",
		baseline: run{"channels", "pool"}, target: target{ratioAtMost, 1.10},
	},
	{
		name: "crowd", title: "Create and join, 10,000 others alive", ours: run{"threadshim", "crowd-10000"}, figure: "ns",
		baseline: run{"threadshim", "crowd-1000"}, baselineName: "itself with 1,000", target: target{ratioAtMost, 1.20},
		heavy: true,
	},
	timed("load", "Start a process, load and exit", "pthreads", 0),
	{
		name: "load", title: "Resident after loading", ours: run{"threadshim", "load"}, figure: "resident",
		baseline: run{"pthreads", "load"},
	},
	sized("idle", "Resident for each of 20,000 idle threads", "resident", target{figureAtMost, 16 * kib}),
	sized("idle", "Page tables for each of them", "page-tables", target{}),
	sized("idle", "New mappings for all of them", "mappings", target{figureAtMostWithGuardRegions, 99}),
	sized("cache", "Resident 2 s after threads touched 256 MiB", "resident", target{figureAtMost, 64 * mib}),
	{
		name: "cache", title: "Stacks cached after 10 s", ours: run{"threadshim", "cache"}, figure: "stacks",
		target: target{figureAtMost, 0}, once: true,
	},
}
