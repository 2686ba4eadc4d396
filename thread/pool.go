package thread

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/internal/lifecycle"
)

const (
	maxPoolThreads = 1 << 15
	queuePerThread = 64
)

// Pool is a fixed set of native threads with a queue of 64 calls for each. The threads keep their
// C-runtime state and thread-local storage from call to call, so a pool of one serves a C library
// that is bound to a thread. They survive a panic and a caught overflow. A stop request to one of
// them, as from their group's shutdown, closes the pool and fails the calls that have not begun.
type Pool struct {
	opts   Options
	origin uintptr

	queue   chan *job
	sending sync.RWMutex  // keeps the queue open while a sender is at it
	closing chan struct{} // tells those senders to give up
	shut    func()        // closes both, once

	stopped context.Context // done once the queued calls should be failed, and the running ones stop
	stop    context.CancelFunc

	workers sync.Map // of Handle to *worker
	live    atomic.Int64
	ended   chan struct{}
}

// NewPool starts from 1 to 32,768 threads. Close ends them.
func NewPool(threads int, opts Options) (*Pool, error) {
	switch {
	case threads < 1 || threads > maxPoolThreads:
		return nil, invalid(fmt.Sprintf("a pool has from 1 to %d threads, not %d", maxPoolThreads, threads))
	case opts.Suspended:
		return nil, invalid("a pool's threads cannot be suspended")
	}
	opts.Background = opts.Background || !opts.Foreground
	p := &Pool{
		opts: opts, origin: origin(),
		queue: make(chan *job, threads*queuePerThread), closing: make(chan struct{}), ended: make(chan struct{}),
	}
	p.stopped, p.stop = context.WithCancel(context.Background())
	p.shut = sync.OnceFunc(func() {
		close(p.closing)
		p.sending.Lock()
		defer p.sending.Unlock()
		close(p.queue)
	})

	p.live.Add(1) // the first threads may end before the last has started
	var err error
	for i := 0; i < threads && err == nil; i++ {
		err = p.addWorker()
	}
	if p.leave(); err != nil {
		p.shut()
		<-p.ended
		return nil, err
	}
	return p, nil
}

func (p *Pool) addWorker() error {
	p.live.Add(1)
	_, err := start(context.Background(), p.opts, p.serve, p.origin, func(t *Thread) {
		_ = lifecycle.Collect(t.task.handle) // whatever failed it went to a call
		p.leave()
	})
	if err != nil {
		p.leave()
	}
	return err
}

// leave counts a thread out. With none left, nobody would serve what is still queued.
func (p *Pool) leave() {
	if p.live.Add(-1) == 0 {
		p.abort()
		close(p.ended)
	}
}

func (p *Pool) abort() {
	p.stop()
	p.shut()
	for j := range p.queue {
		j.refuse(ErrClosed)
	}
}

// Do runs fn on one of the threads and returns its error. It waits for room in the queue. Once fn has
// begun, Do returns only when fn has, whatever happens to ctx. Called from one of the pool's own
// threads, it runs fn right there.
func (p *Pool) Do(ctx context.Context, fn func(context.Context) error) error {
	j, err := newJob(ctx, fn)
	if err != nil {
		return err
	}
	if w := p.callingWorker(); w != nil {
		w.run(j)
		return j.err
	}
	if err := p.enqueue(j, true); err != nil {
		return err
	}
	if ctx.Done() != nil {
		select {
		case <-j.done:
		case <-ctx.Done():
			j.refuse(ctx.Err())
		}
	}
	<-j.done
	return j.err
}

// Submit queues fn and does not wait for it, only for room in the queue. One of the pool's own
// threads gets syscall.EAGAIN instead of that wait. If it waits for the call, it runs it.
func (p *Pool) Submit(ctx context.Context, fn func(context.Context) error) (*Call, error) {
	j, err := newJob(ctx, fn)
	if err != nil {
		return nil, err
	}
	j.unwatch = make(chan func() bool, 1)
	j.unwatch <- context.AfterFunc(ctx, func() { j.refuse(ctx.Err()) })
	if err := p.enqueue(j, p.callingWorker() == nil); err != nil {
		j.refuse(err)
		return nil, err
	}
	return &Call{done: j.done, wait: func() error {
		if w := p.callingWorker(); w != nil {
			if w.run(j); j.runner.Load() == w && !j.over() {
				return lifecycle.Errorf(unix.EDEADLK, "a call cannot wait for itself")
			}
		}
		<-j.done
		return j.err
	}}, nil
}

func (p *Pool) enqueue(j *job, wait bool) error {
	p.sending.RLock()
	defer p.sending.RUnlock()
	select {
	case <-p.closing:
		return ErrClosed
	default:
	}
	select {
	case p.queue <- j:
		return nil
	default:
	}
	if !wait {
		return lifecycle.Errorf(unix.EAGAIN, "the pool's queue is full, and its own thread cannot wait for room")
	}
	select {
	case p.queue <- j:
		return nil
	case <-p.closing:
		return ErrClosed
	case <-j.ctx.Done():
		return j.ctx.Err()
	}
}

func (p *Pool) callingWorker() *worker {
	self := Self()
	if self == 0 {
		return nil
	}
	found, _ := p.workers.Load(self)
	w, _ := found.(*worker)
	return w
}

// Close takes no more calls, and waits until the queued ones have run and the threads have ended. If
// ctx is done first, it fails the calls that have not begun with ErrClosed, asks the running ones to
// stop, and returns the context's error; call it again to wait for them. One of the pool's own threads
// closes it too, but gets syscall.EDEADLK instead of the wait.
func (p *Pool) Close(ctx context.Context) error {
	p.shut()
	if p.callingWorker() != nil {
		return lifecycle.Errorf(unix.EDEADLK, "the pool is closed, but its own thread cannot wait for that")
	}
	select {
	case <-p.ended:
	case <-ctx.Done():
		p.abort()
	}
	select {
	case <-p.ended:
		return nil
	default:
		return ctx.Err()
	}
}
