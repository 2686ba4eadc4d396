package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A comparison is a line of the table.
type comparison struct {
	row
	theirs  run // zero where our figure stands alone
	against string
	main    bool // it is the row's baseline, or stands for one that is absent
}

// sideEvery is how many rounds pass between two runs of a peer that is not the row's baseline. It
// is odd, so that those runs come in both orders.
const sideEvery = 3

func (c comparison) runsIn(round int) bool {
	if c.once {
		return round == 0
	}
	return c.main || round%sideEvery == 0
}

type plan struct {
	options
	machine     machine
	comparisons []comparison
	versions    []string
	skipped     []string
}

func makePlan(o options, m machine) (*plan, error) {
	p := &plan{options: o, machine: m}
	works := map[string][]string{}
	for _, r := range o.rows {
		if works[r.ours.program] != nil {
			continue
		}
		version, offered, err := about(o.dir, r.ours.program)
		if err != nil {
			return nil, fmt.Errorf("%w\n`make bench-programs` builds the workloads", err)
		}
		if works[r.ours.program] = offered; r.ours.program == "threadshim" {
			p.versions = append(p.versions, "threadshim "+version)
		}
	}
	for _, peer := range o.peers {
		if _, err := os.Stat(filepath.Join(o.dir, peer.program)); errors.Is(err, fs.ErrNotExist) {
			p.skipped = append(p.skipped, fmt.Sprintf("%s, which needs Debian's %s", peer.title, peer.packages))
			continue
		}
		version, offered, err := about(o.dir, peer.program)
		if err != nil {
			return nil, err
		}
		works[peer.program] = offered
		if version != m.goVersion {
			p.versions = append(p.versions, peer.title+" "+version)
		}
	}
	for _, r := range o.rows {
		p.addRow(r, func(r run) bool { return slices.Contains(works[r.program], r.work) })
	}
	if len(p.comparisons) == 0 {
		return nil, errors.New("there is no row to run")
	}
	return p, nil
}

func (p *plan) addRow(r row, exists func(run) bool) {
	if r.target.kind == figureAtMostWithGuardRegions && !p.machine.guardRegions {
		r.target = target{}
	}
	first := comparison{row: r, main: true}
	if exists(r.baseline) {
		first.theirs, first.against = r.baseline, cmp.Or(r.baselineName, titleOf(r.baseline.program))
	}
	p.comparisons = append(p.comparisons, first)
	if r.baseline == (run{}) {
		return
	}
	for _, peer := range p.peers {
		theirs := run{peer.program, r.ours.work}
		if theirs != r.baseline && exists(theirs) && (!r.heavy || peer.program == "pthreads") {
			p.comparisons = append(p.comparisons, comparison{row: r, theirs: theirs, against: peer.title})
		}
	}
}

func titleOf(program string) string {
	if i := slices.IndexFunc(peers, func(p peer) bool { return p.program == program }); i >= 0 {
		return peers[i].title
	}
	return program
}

// runs returns the round's runs, with those of a row next to each other. Every other round goes
// backwards, so that neither side always comes first.
func (p *plan) runs(round int) (runs []run) {
	for _, c := range p.comparisons {
		for _, r := range []run{c.ours, c.theirs} {
			if c.runsIn(round) && r != (run{}) && !slices.Contains(runs, r) {
				runs = append(runs, r)
			}
		}
	}
	if round%2 == 1 {
		slices.Reverse(runs)
	}
	return runs
}

// notes says how to read the table, and what it was measured on.
func (p *plan) notes() string {
	notes := []string{
		"A ratio is threadshim's figure over the other's in the same round, so lower is better. " +
			"It is the median of the rounds, with the lowest and highest in brackets.",
		fmt.Sprintf("Rounds: %d of %v for a row's first line, %d for its others, and 1 for idle threads and the cache. "+
			"Targets hold on %s.", p.rounds, p.duration, (p.rounds+sideEvery-1)/sideEvery, coresName(targetCores)),
		"Machine: " + p.machine.String() + ".",
		"Versions: " + strings.Join(append(slices.Clone(p.versions), p.machine.goVersion), ", ") + ".",
	}
	if len(p.machine.settings) > 0 {
		notes = append(notes, "Not the defaults: `"+strings.Join(p.machine.settings, "`, `")+"`.")
	}
	for _, skipped := range p.skipped {
		notes = append(notes, "Skipped: "+skipped+".")
	}
	return "- " + strings.Join(notes, "\n- ") + "\n"
}
