// Command pool measures Pool.Do on a pool of one thread, with the default options.
package main

import (
	"context"

	"github.com/threadshim/threadshim/bench/internal/workload"
	"github.com/threadshim/threadshim/thread"
)

func main() {
	pool, err := thread.NewPool(1, thread.Options{})
	workload.Check(err)
	ctx := context.Background()
	workload.Main(func(counter *int) error {
		return pool.Do(ctx, func(context.Context) error {
			*counter++
			return nil
		})
	})
	workload.Check(pool.Close(ctx))
}
