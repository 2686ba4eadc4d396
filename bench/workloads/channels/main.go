// Command channels measures what a Go program would have in place of Pool.Do: a goroutine that is
// locked to its thread, and takes jobs from any number of callers over a channel.
package main

import (
	"runtime"

	"github.com/threadshim/threadshim/bench/internal/workload"
)

type job struct {
	fn   func() error
	done chan error
}

func main() {
	jobs := make(chan job)
	go func() {
		runtime.LockOSThread()
		for j := range jobs {
			j.done <- j.fn()
		}
	}()
	workload.Main(func(counter *int) error {
		done := make(chan error, 1)
		jobs <- job{done: done, fn: func() error {
			*counter++
			return nil
		}}
		return <-done
	})
}
