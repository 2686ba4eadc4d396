// Command bench runs threadshim beside its peers, prints a Markdown table and draws a chart.
//
// It assumes that `make bench-programs` has built the workloads, and never loads the library itself.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

type options struct {
	rows     []row
	peers    []peer
	cores    []int
	rounds   int
	duration time.Duration
	dir      string
	chart    string
}

func main() {
	if err := bench(os.Args[1:], os.Stdout, os.Stderr); err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func bench(args []string, stdout, stderr io.Writer) error {
	o, err := parseOptions(args, stderr)
	if err != nil {
		return err
	}
	m, err := inspectMachine(slices.Max(o.cores))
	if err != nil {
		return err
	}
	p, err := makePlan(o, m)
	if err != nil {
		return err
	}
	results, err := p.measure(stderr)
	if err != nil {
		return err
	}
	if _, err := io.WriteString(stdout, table(results, o.cores)+"\n"+p.notes()); err != nil {
		return err
	}
	if o.chart == "" {
		return nil
	}
	return os.WriteFile(o.chart, []byte(chart(results, o.cores, m.processor)), 0o644)
}

func parseOptions(args []string, stderr io.Writer) (options, error) {
	o := options{rows: rows, peers: peers, cores: []int{targetCores, 1}}
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(stderr)
	pickFlag(flags, "rows", &o.rows, func(r row) string { return r.name })
	pickFlag(flags, "peers", &o.peers, func(p peer) string { return p.program })
	flags.Func("cores", "a `list` of how many cores to pin to (default 2,1)", func(list string) (err error) {
		o.cores, err = parseCores(list)
		return err
	})
	flags.IntVar(&o.rounds, "rounds", 9, "how often to run each comparison")
	flags.DurationVar(&o.duration, "time", 120*time.Millisecond, "how long each run measures")
	flags.StringVar(&o.dir, "programs", "build/bench", "the `folder` of the workload programs")
	flags.StringVar(&o.chart, "chart", "", "draw the chart in this SVG `file`")
	switch err := flags.Parse(args); {
	case err != nil:
		return o, err
	case flags.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q; pick rows with -rows", flags.Arg(0))
	case o.rounds < 1 || o.duration <= 0:
		return o, errors.New("-rounds and -time must be positive")
	}
	return o, nil
}

// pickFlag defines a flag that narrows the choices to those that it names.
func pickFlag[T any](flags *flag.FlagSet, name string, choices *[]T, nameOf func(T) string) {
	all := *choices
	var known []string
	for _, choice := range all {
		known = append(known, nameOf(choice))
	}
	known = slices.Compact(known)
	flags.Func(name, "a `list` out of "+strings.Join(known, ",")+" (default all)", func(list string) error {
		wanted := split(strings.ToLower(list))
		for _, word := range wanted {
			if !slices.Contains(known, word) {
				return fmt.Errorf("%q is not one of %s", word, strings.Join(known, ", "))
			}
		}
		*choices = slices.DeleteFunc(slices.Clone(all), func(c T) bool { return !slices.Contains(wanted, nameOf(c)) })
		return nil
	})
}

func parseCores(list string) (cores []int, err error) {
	for _, word := range split(list) {
		count, err := strconv.Atoi(word)
		if err != nil || count < 1 {
			return nil, fmt.Errorf("%q is not a number of cores", word)
		}
		if !slices.Contains(cores, count) {
			cores = append(cores, count)
		}
	}
	if len(cores) == 0 {
		return nil, errors.New("the list is empty")
	}
	return cores, nil
}

func split(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }
