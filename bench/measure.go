package main

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// hangAfter, on top of the time that a run was asked to take, turns a hang into an error.
const hangAfter = 3 * time.Minute

// output runs a command and returns the lines that it prints.
func output(duration time.Duration, command ...string) ([]string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*duration+hangAfter)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	var stderr strings.Builder
	cmd.Env, cmd.Stderr, cmd.WaitDelay = append(cmd.Environ(), "LC_ALL=C"), &stderr, hangAfter
	text, err := cmd.Output()
	if ctx.Err() != nil {
		return nil, fmt.Errorf("%s hung", strings.Join(command, " "))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w %s", strings.Join(command, " "), err, strings.TrimSpace(stderr.String()))
	}
	return strings.Split(strings.TrimSpace(string(text)), "\n"), nil
}

// about asks a workload program for its version and its works.
func about(dir, program string) (version string, works []string, err error) {
	lines, err := output(0, filepath.Join(dir, program), "--about")
	if err != nil {
		return "", nil, err
	}
	return lines[0], lines[1:], nil
}

type figures map[string]float64

// execute does a run in a process of its own, pinned to that many cores.
func (p *plan) execute(r run, cores int) (figures, error) {
	milliseconds := strconv.FormatFloat(p.duration.Seconds()*1000, 'f', -1, 64)
	lines, err := output(p.duration,
		"taskset", "-c", strings.Join(p.machine.cpus[:cores], ","), filepath.Join(p.dir, r.program), r.work, milliseconds)
	if err != nil {
		return nil, err
	}
	found := figures{}
	for _, line := range lines {
		name, value, _ := strings.Cut(line, " ")
		if found[name], err = strconv.ParseFloat(value, 64); err != nil {
			return nil, fmt.Errorf("%s %s printed %q, which is not a figure", r.program, r.work, line)
		}
	}
	return found, nil
}

// A result is a comparison with its samples, by the number of cores.
type result struct {
	comparison
	samples map[int]samples
}

// measure goes through all rows in each round, so that a slow spell of the machine spoils one
// sample of many rows and not many samples of one.
func (p *plan) measure(progress io.Writer) ([]result, error) {
	results := make([]result, len(p.comparisons))
	for i, c := range p.comparisons {
		results[i] = result{c, map[int]samples{}}
	}
	for round := range p.rounds {
		fmt.Fprintf(progress, "round %d of %d\n", round+1, p.rounds)
		for _, cores := range p.cores {
			measured := map[run]figures{}
			for _, r := range p.runs(round) {
				var err error
				if measured[r], err = p.execute(r, cores); err != nil {
					return nil, err
				}
			}
			for _, r := range results {
				if err := r.record(round, cores, measured); err != nil {
					return nil, err
				}
			}
		}
	}
	return results, nil
}

func (r result) record(round, cores int, measured map[run]figures) error {
	s := r.samples[cores]
	for side, values := range map[run]*[]float64{r.ours: &s.ours, r.theirs: &s.theirs} {
		if side == (run{}) || !r.runsIn(round) {
			continue
		}
		value, ok := measured[side][r.figure]
		if !ok {
			return fmt.Errorf("%s %s did not print the figure %q", side.program, side.work, r.figure)
		}
		*values = append(*values, value)
	}
	r.samples[cores] = s
	return nil
}
