// Command goplugin is a shared library written in Go that offers the C API of threadshim beside its
// own. The process then has one Go runtime, and C and Go share their threads and groups.
//
// docs/install.md has the command that builds it, and host/host.c uses it.
package main

// #include <stdint.h>
import "C"

import (
	"context"
	"fmt"
	"log"

	_ "github.com/threadshim/threadshim/capi" // defines the functions of threadshim.h
	"github.com/threadshim/threadshim/thread"
)

// plugin_start starts the plugin's work in the host's group, and returns whether it could.
//
//export plugin_start
func plugin_start(group C.uint64_t) bool { //nolint:revive // C callers see this name
	options := thread.Options{Name: "plugin", Group: thread.Group(group)}
	_, err := thread.Start(context.Background(), options, func(ctx context.Context) error {
		<-ctx.Done()
		fmt.Println("Go:", context.Cause(ctx))
		return nil
	})
	if err != nil {
		log.Print(err)
	}
	return err == nil
}

func main() {}
