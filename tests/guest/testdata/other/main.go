// Command other is a second Go library, built the ordinary way.
package main

import "C"

import (
	"runtime"
	"sync/atomic"
)

// otherCollects stops a goroutine that makes no calls, which takes a signal: it hangs without.
//
//export otherCollects
func otherCollects() {
	var started, done atomic.Bool
	go func() {
		for !done.Load() {
			started.Store(true)
		}
	}()
	for !started.Load() {
		runtime.Gosched()
	}
	runtime.GC()
	done.Store(true)
}

var nowhere *int

//export otherRecovers
func otherRecovers() (recovered bool) {
	defer func() { recovered = recover() != nil }()
	return *nowhere == 0
}

func main() {}
