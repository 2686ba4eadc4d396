package main

import (
	"fmt"
	"html"
	"math"
	"strings"
)

// The chart's layout, in pixels.
const (
	chartWidth          = 800
	margin              = 20
	plotLeft, plotRight = 320, 740
	plotTop             = 92
	barHeight, rowGap   = 15, 12
	footerHeight        = 52
)

// The chart brings its own background, since an image cannot know the colour of the page.
const paper, border, ink, faintInk = "#ffffff", "#d0d7de", "#1f2328", "#59636e"

var barColours = []string{"#0969da", "#e69f00", "#009e73", "#cc79a7"}

type canvas struct {
	strings.Builder
	low, high float64 // the ends of the axis, as powers of two
}

// x places a ratio. The scale is logarithmic, so that twice as slow looks as large as twice as fast.
func (c *canvas) x(ratio float64) float64 {
	return plotLeft + (math.Log2(ratio)-c.low)/(c.high-c.low)*(plotRight-plotLeft)
}

func (c *canvas) text(x, y float64, size int, colour, anchor, text string) {
	fmt.Fprintf(c, `<text x="%.1f" y="%.1f" font-size="%d" fill="%s" text-anchor="%s">%s</text>`+"\n",
		x, y, size, colour, anchor, html.EscapeString(text))
}

// box fills the space between two x coordinates, which may come in either order.
func (c *canvas) box(x1, x2, y, height float64, colour string) {
	fmt.Fprintf(c, `<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" fill="%s"/>`+"\n",
		min(x1, x2), y, math.Abs(x2-x1), height, colour)
}

// chart draws each timed row's ratio to its baseline, as a bar that starts from 1.
func chart(results []result, cores []int, processor string) string {
	c := canvas{low: -1, high: 1}
	var shown []result
	for _, r := range results {
		if !r.main || r.figure != "ns" || r.against == "" {
			continue
		}
		shown = append(shown, r)
		for _, s := range r.samples {
			ratio, _ := s.ratio()
			c.low, c.high = min(c.low, math.Floor(math.Log2(ratio.low))), max(c.high, math.Ceil(math.Log2(ratio.high)))
		}
	}
	rowHeight := max(len(cores), 2)*barHeight + rowGap
	plotBottom := plotTop + len(shown)*rowHeight
	height := plotBottom + footerHeight

	const title = "Time with threadshim, as a ratio to each baseline"
	fmt.Fprintf(&c, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img" `+
		`font-family="Helvetica, Arial, sans-serif">`+"\n<title>%s</title>\n", chartWidth, height, title)
	fmt.Fprintf(&c, `<rect x="0.5" y="0.5" width="%d" height="%d" rx="8" fill="%s" stroke="%s"/>`+"\n",
		chartWidth-1, height-1, paper, border)
	c.text(margin, 34, 17, ink, "start", title)
	c.legend(cores)
	c.axis(float64(plotBottom))
	for i, r := range shown {
		c.row(r, cores, float64(plotTop+i*rowHeight+rowGap/2))
	}
	c.text(margin, float64(height-14), 11, faintInk, "start",
		"Medians of interleaved runs, with a line from the lowest to the highest. "+processor)
	return c.String() + "</svg>\n"
}

func (c *canvas) legend(cores []int) {
	for i, count := range cores {
		x := float64(margin + 84*i)
		c.box(x, x+12, 49, 12, barColours[i%len(barColours)])
		c.text(x+17, 59, 12, ink, "start", coresName(count))
	}
}

func (c *canvas) axis(bottom float64) {
	c.text(c.x(1)-8, plotTop-8, 12, faintInk, "end", "← faster")
	c.text(c.x(1)+8, plotTop-8, 12, faintInk, "start", "slower →")
	for power := c.low; power <= c.high; power++ {
		x, colour, label := c.x(math.Exp2(power)), border, fmt.Sprint(math.Exp2(math.Abs(power)))
		if power == 0 {
			colour = ink
		} else if power < 0 {
			label = "1/" + label
		}
		c.box(x-0.5, x+0.5, plotTop, bottom-plotTop, colour)
		c.text(x, bottom+16, 12, faintInk, "middle", label)
	}
}

func (c *canvas) row(r result, cores []int, top float64) {
	c.text(margin, top+12, 13, ink, "start", r.title)
	c.text(margin, top+27, 11, faintInk, "start", "against "+r.against)
	for i, count := range cores {
		ratio, _ := r.samples[count].ratio()
		y := top + float64(i*barHeight)
		c.box(c.x(1), c.x(ratio.median), y+1, barHeight-2, barColours[i%len(barColours)])
		c.box(c.x(ratio.low), c.x(ratio.high), y+barHeight/2, 1, ink)
		x, anchor := c.x(ratio.high)+6, "start"
		if ratio.median < 1 {
			x, anchor = c.x(ratio.low)-6, "end"
		}
		c.text(x, y+12, 12, ink, anchor, formatRatio(ratio.median))
	}
}
