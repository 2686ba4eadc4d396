package main

import (
	"encoding/xml"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestMedian(t *testing.T) {
	require.InDelta(t, 7, median([]float64{7}), 0)
	require.InDelta(t, 2, median([]float64{900, 1, 2}), 0)
	require.InDelta(t, 2.5, median([]float64{900, 3, 1, 2}), 0)
}

func TestRatiosPairTheRounds(t *testing.T) {
	ratio, ok := samples{[]float64{10, 40, 30}, []float64{20, 80, 10}}.ratio()
	require.True(t, ok)
	require.Equal(t, spread{median: 0.5, low: 0.5, high: 3}, ratio) // the medians' ratio is 1.5

	for _, theirs := range [][]float64{nil, {0}, {-4096}} {
		_, ok := samples{[]float64{1}, theirs}.ratio()
		require.False(t, ok, theirs)
	}
}

func example() []result {
	serial := timed("serial", "Serial <&>", "pthreads", 1.10)
	calls := timed("calls", "Calls", "pthreads", 0.10)
	return []result{
		{comparison{row: serial, against: "glibc", main: true}, map[int]samples{
			2: {[]float64{1100, 900, 1500}, []float64{1000, 1000, 1000}},
			1: {[]float64{4e6}, []float64{2e6}},
		}},
		{comparison{row: serial, against: "Mono"}, map[int]samples{
			2: {[]float64{25}, []float64{500}},
			1: {[]float64{1}, []float64{250}},
		}},
		{comparison{row: calls, against: "glibc", main: true}, map[int]samples{
			2: {[]float64{25}, []float64{100}},
			1: {[]float64{5}, []float64{100}},
		}},
		{comparison{row: timed("attach", "Attach", "cpython", 1), main: true}, map[int]samples{
			2: {ours: []float64{3}},
			1: {ours: []float64{4}},
		}},
		{comparison{row: sized("idle", "Idle", "resident", target{figureAtMost, 16 * kib}), main: true}, map[int]samples{
			2: {ours: []float64{17 * kib}},
			1: {ours: []float64{9 * kib}},
		}},
	}
}

func TestTableJudgesTargetsOnTwoCores(t *testing.T) {
	require.Equal(t, `
| Work       | Against | Ratio, 2 cores   | Ours / theirs    | Ratio, 1 core | Ours / theirs   | Target     | Met     |
|------------|---------|------------------|------------------|---------------|-----------------|------------|---------|
| Serial <&> | glibc   | 1.10 (0.90–1.50) | 1.1 µs / 1.0 µs  | 2.00          | 4.0 ms / 2.0 ms | ≤ 1.10     | yes     |
|            | Mono    | 0.050            | 25.0 ns / 500 ns | 0.0040        | 1.0 ns / 250 ns |            |         |
| Calls      | glibc   | 0.25             | 25.0 ns / 100 ns | 0.050         | 5.0 ns / 100 ns | ≤ 0.10     | **no**  |
| Attach     |         |                  | 3.0 ns           |               | 4.0 ns          | ≤ 1.00     | not run |
| Idle       |         |                  | 17.0 KiB         |               | 9.0 KiB         | ≤ 16.0 KiB | **no**  |
`, "\n"+table(example(), []int{2, 1}))
}

func TestChartBarsShowTheRatiosOnALogarithmicScale(t *testing.T) {
	var svg struct {
		Texts []string `xml:"text"`
		Rects []struct {
			X     float64 `xml:"x,attr"`
			Width float64 `xml:"width,attr"`
			Fill  string  `xml:"fill,attr"`
		} `xml:"rect"`
	}
	require.NoError(t, xml.Unmarshal([]byte(chart(example(), []int{2, 1}, "A & B")), &svg))
	require.Subset(t, svg.Texts, []string{"Serial <&>", "1.10", "2.00", "Calls", "0.25", "0.050"})
	require.NotContains(t, svg.Texts, "Attach")

	bars := map[string][][2]float64{}
	for _, rect := range svg.Rects {
		bars[rect.Fill] = append(bars[rect.Fill], [2]float64{rect.X, rect.X + rect.Width})
	}
	quarter, double := bars[barColours[0]][2], bars[barColours[1]][1] // the legend comes first
	require.InDelta(t, quarter[1], double[0], 0.2)
	require.InDelta(t, quarter[1]-quarter[0], 2*(double[1]-double[0]), 0.4)
}
