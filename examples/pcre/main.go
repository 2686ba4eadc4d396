//go:build pcre

// Command pcre shows a service that survives the stack overflows of a C library.
//
// It matches each request's body against a pattern with PCRE 1, which recurses for every repeat of
// a group. A long body overflows the stack: that request gets an error and the others go on.
//
//	sudo apt-get install libpcre3-dev
//	go build -tags pcre -o build/pcre ./examples/pcre && build/pcre
//	curl -d abba localhost:8080
//	yes a | head -n 100000 | tr -d '\n' | curl -d @- localhost:8080
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/threadshim/threadshim/thread"
)

const maxBody = 1 << 20

type service struct {
	pattern *pattern
	pool    *thread.Pool
}

func (s service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	subject, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var matched bool
	err = s.pool.Do(r.Context(), func(context.Context) (err error) {
		matched, err = s.pattern.match(subject)
		return err
	})
	switch {
	case errors.Is(err, thread.ErrStackOverflow):
		log.Print(err) // the backtrace is for the operator, not for the client
		http.Error(w, "the text is too long for this pattern", http.StatusUnprocessableEntity)
	case err != nil:
		http.Error(w, err.Error(), http.StatusInternalServerError)
	default:
		fmt.Fprintln(w, matched)
	}
}

func main() {
	address := flag.String("listen", "localhost:8080", "the address to serve on")
	source := flag.String("pattern", "^(a|b)*$", "the regular expression")
	flag.Parse()

	pattern, err := compile(*source)
	if err != nil {
		log.Fatal(err)
	}
	pool, err := thread.NewPool(8, thread.Options{Name: "pcre", StackSize: 1 << 20, CatchOverflow: true})
	if err != nil {
		log.Fatal(err)
	}
	listener, err := net.Listen("tcp", *address)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("http://%s\n", listener.Addr())
	server := http.Server{Handler: service{pattern, pool}, ReadTimeout: time.Minute}
	log.Fatal(server.Serve(listener))
}
