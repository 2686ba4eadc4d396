package thread

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/threadshim/threadshim/cshim"
	"github.com/threadshim/threadshim/internal/lifecycle"
)

// job is a function in a Pool. Whoever claims it, to run or to refuse it, completes it.
type job struct {
	ctx     context.Context
	fn      func(context.Context) error
	runner  atomic.Pointer[worker]
	unwatch chan func() bool // holds what undoes Submit's watch on ctx
	err     error
	done    chan struct{}
}

// nobody claims the jobs that are refused.
var nobody worker

func newJob(ctx context.Context, fn func(context.Context) error) (*job, error) {
	if err := ready(ctx, fn != nil); err != nil {
		return nil, err
	}
	return &job{ctx: ctx, fn: fn, done: make(chan struct{})}, nil
}

// refuse completes the job without running it, unless it has begun.
func (j *job) refuse(why error) {
	if j.runner.CompareAndSwap(nil, &nobody) {
		j.err = why
		j.complete()
	}
}

func (j *job) complete() {
	if j.unwatch != nil {
		(<-j.unwatch)()
	}
	j.fn = nil
	close(j.done)
}

func (j *job) over() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

// worker is one of a Pool's threads.
type worker struct {
	ctx    context.Context // done once the thread is asked to stop
	native *cshim.Thread
}

// serve is the function of each of the pool's threads.
func (p *Pool) serve(ctx context.Context) error {
	w, self := &worker{ctx, cshim.Self()}, Self()
	p.workers.Store(self, w)
	defer p.workers.Delete(self)
	defer context.AfterFunc(ctx, p.abort)()
	defer context.AfterFunc(p.stopped, func() { _ = lifecycle.RequestStop(lifecycle.Handle(self)) })()

	trapped := true
	defer func() {
		if trapped { // by runtime.Goexit
			_ = p.addWorker()
		}
	}()
	for j := range p.queue {
		if ctx.Err() != nil || p.stopped.Err() != nil {
			j.refuse(ErrClosed)
		}
		w.run(j)
	}
	trapped = false
	return nil
}

// run runs the job unless somebody has claimed it.
func (w *worker) run(j *job) {
	if err := j.ctx.Err(); err != nil {
		j.refuse(err)
	}
	if !j.runner.CompareAndSwap(nil, w) {
		return
	}
	defer j.complete()
	var ctx context.Context
	if j.ctx.Done() == nil {
		ctx = withValues{w.ctx, j.ctx}
	} else {
		var unbind func()
		ctx, unbind = bind(j.ctx)
		defer unbind()
	}

	var failed bool
	j.err = ErrGoexit
	failed, j.err = protect(func() error { return j.fn(ctx) })
	if failed && errors.Is(j.err, ErrStackOverflow) {
		lifecycle.CountOverflow()
	}
	if w.native.Failed() { // by C, which meant the call and not the thread
		if err := lifecycle.TakeFailure(w.native); !failed {
			j.err = err
		}
	}
}

// withValues is a context with another's values in front of its own.
type withValues struct {
	context.Context
	values context.Context
}

func (c withValues) Value(key any) any {
	if value := c.values.Value(key); value != nil {
		return value
	}
	return c.Context.Value(key)
}
