// Package workload gives the benchmark's Go programs the command line and output of its C ones.
package workload

import (
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"runtime/pprof"
	"time"
)

const batch = 50

// Main measures call, which must have another thread add one to the counter before it returns.
func Main(call func(counter *int) error) {
	log.SetFlags(0)
	about := flag.Bool("about", false, "print the version and the works")
	profile := flag.String("cpuprofile", "", "write a profile for pprof to this `file`")
	flag.Usage = func() {
		log.Printf("usage: %s [flags] pool [MILLISECONDS]", os.Args[0])
		flag.PrintDefaults()
	}
	flag.Parse()
	if *about {
		fmt.Printf("%s\npool\n", runtime.Version())
		return
	}

	duration, err := time.Second, error(nil)
	if flag.NArg() == 2 {
		duration, err = time.ParseDuration(flag.Arg(1) + "ms")
	}
	if flag.Arg(0) != "pool" || flag.NArg() > 2 || err != nil || duration <= 0 {
		flag.Usage()
		os.Exit(2)
	}
	if *profile != "" {
		file, err := os.Create(*profile)
		Check(err)
		Check(pprof.StartCPUProfile(file))
		defer pprof.StopCPUProfile()
	}

	warmUp, _ := repeat(call, duration/4)
	timed, elapsed := repeat(call, duration)
	fmt.Printf("ns %.10g\noperations %d\n", float64(elapsed)/float64(timed), warmUp+timed)
}

func repeat(call func(*int) error, duration time.Duration) (calls int, elapsed time.Duration) {
	counter := 0
	for start := time.Now(); calls == 0 || elapsed < duration; elapsed = time.Since(start) {
		for range batch {
			Check(call(&counter))
		}
		if calls += batch; counter != calls {
			log.Fatalf("%d of %d calls ran", counter, calls)
		}
	}
	return calls, elapsed
}

// Check ends the program if there is an error.
func Check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
