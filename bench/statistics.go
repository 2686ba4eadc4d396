package main

import "slices"

// samples holds both sides' figures, a pair for each round. Where ours stands alone, theirs is empty.
type samples struct{ ours, theirs []float64 }

type spread struct{ median, low, high float64 }

// ratio compares the sides round by round, which cancels a drift in the machine's speed. There is
// none where the other side is absent, or has a figure that is not positive.
func (s samples) ratio() (r spread, ok bool) {
	if len(s.theirs) == 0 || slices.Min(s.theirs) <= 0 {
		return r, false
	}
	ratios := make([]float64, len(s.ours))
	for i := range ratios {
		ratios[i] = s.ours[i] / s.theirs[i]
	}
	return spread{median(ratios), slices.Min(ratios), slices.Max(ratios)}, true
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// met reports whether the target is met, if the samples can tell.
func (t target) met(s samples) (met, known bool) {
	if t.kind == ratioAtMost {
		ratio, ok := s.ratio()
		return ok && ratio.median <= t.limit, ok
	}
	if len(s.ours) == 0 {
		return false, false
	}
	return median(s.ours) <= t.limit, true
}
