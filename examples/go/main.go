// Command go serves many goroutines from a C library that needs a deep stack and one fixed thread.
package main

// #include <stdlib.h>
// #include "parser.h"
import "C"

import (
	"context"
	"fmt"
	"log"
	"strings"
	"sync"
	"unsafe"

	"github.com/threadshim/threadshim/thread"
)

func depth(ctx context.Context, pool *thread.Pool, text string) (levels int, err error) {
	ctext := C.CString(text)
	defer C.free(unsafe.Pointer(ctext)) // safe: Do never returns while the function runs
	err = pool.Do(ctx, func(context.Context) error {
		levels = int(C.parser_depth(ctext))
		return nil
	})
	return levels, err
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	ctx := context.Background()
	pool, err := thread.NewPool(1, thread.Options{Name: "parser", StackSize: 256 << 20})
	check(err)

	var callers sync.WaitGroup
	for _, brackets := range []int{10, 1000, 100_000} {
		callers.Go(func() {
			levels, err := depth(ctx, pool, strings.Repeat("[", brackets))
			check(err)
			fmt.Println(levels, "levels")
		})
	}
	callers.Wait()

	check(pool.Do(ctx, func(context.Context) error {
		fmt.Println("one thread parsed all", C.parser_count())
		return nil
	}))
	check(pool.Close(ctx))
}
