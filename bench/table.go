package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

func table(results []result, cores []int) string {
	header := []string{"Work", "Against"}
	for _, count := range cores {
		header = append(header, "Ratio, "+coresName(count), "Ours / theirs")
	}
	lines := [][]string{append(header, "Target", "Met")}
	for _, r := range results {
		line := []string{"", r.against}
		for _, count := range cores {
			line = append(line, ratioCell(r.samples[count]), figuresCell(r.figure, r.samples[count]))
		}
		target, met := "", ""
		if r.main {
			line[0] = r.title
			target, met = targetCells(r)
		}
		lines = append(lines, append(line, target, met))
	}
	return markdown(lines)
}

func ratioCell(s samples) string {
	ratio, ok := s.ratio()
	switch {
	case !ok:
		return ""
	case len(s.ours) == 1:
		return formatRatio(ratio.median)
	}
	return fmt.Sprintf("%s (%s–%s)", formatRatio(ratio.median), formatRatio(ratio.low), formatRatio(ratio.high))
}

func figuresCell(figure string, s samples) string {
	cell := formatFigure(figure, median(s.ours))
	if len(s.theirs) > 0 {
		cell += " / " + formatFigure(figure, median(s.theirs))
	}
	return cell
}

func targetCells(r result) (target, verdict string) {
	switch r.target.kind {
	case noTarget:
		return "", ""
	case ratioAtMost:
		target = "≤ " + formatRatio(r.target.limit)
	default:
		target = "≤ " + formatFigure(r.figure, r.target.limit)
	}
	switch met, known := r.target.met(r.samples[targetCores]); {
	case !known:
		return target, "not run"
	case met:
		return target, "yes"
	}
	return target, "**no**"
}

// formatRatio gives two decimals, and more where those would hide a small ratio.
func formatRatio(ratio float64) string {
	decimals := 2
	if 0 < ratio && ratio < 0.1 {
		decimals = 1 - int(math.Floor(math.Log10(ratio)))
	}
	return strconv.FormatFloat(ratio, 'f', decimals, 64)
}

func formatFigure(figure string, value float64) string {
	switch figure {
	case "ns":
		return scale(value, 1000, "ns", "µs", "ms", "s")
	case "resident", "page-tables":
		return scale(value, 1024, "B", "KiB", "MiB", "GiB")
	}
	return strconv.FormatFloat(value, 'f', 0, 64)
}

func scale(value, step float64, units ...string) string {
	for math.Abs(value) >= step && len(units) > 1 {
		value, units = value/step, units[1:]
	}
	decimals := 1
	if math.Abs(value) >= 100 {
		decimals = 0
	}
	return strconv.FormatFloat(value, 'f', decimals, 64) + " " + units[0]
}

// markdown pads the cells, so that the table reads in a terminal too. The first line is the header.
func markdown(lines [][]string) string {
	widths := make([]int, len(lines[0]))
	for _, line := range lines {
		for i, cell := range line {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	var text strings.Builder
	for n, line := range lines {
		for i, cell := range line {
			fmt.Fprintf(&text, "| %-*s ", widths[i], cell)
		}
		text.WriteString("|\n")
		if n == 0 {
			for _, width := range widths {
				text.WriteString("|" + strings.Repeat("-", width+2))
			}
			text.WriteString("|\n")
		}
	}
	return text.String()
}
