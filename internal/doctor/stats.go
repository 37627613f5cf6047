package doctor

import (
	"cmp"
	"math"
	"slices"
)

// median sorts values, and returns the lower of the middle ones, so that one of two can be an outlier. That of none is 0.
func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[(len(values)-1)/2]
}

func medianOf[T any](items []T, value func(T) float64) float64 {
	values := make([]float64, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	return median(values)
}

// sum is unknown if any of its terms is.
func sum(tasks []*task, value func(*task) float64) float64 {
	total := 0.0
	for _, t := range tasks {
		v := value(t)
		if v < 0 {
			return unknown
		}
		total += v
	}
	return total
}

func filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func greatest(tasks []*task, value func(*task) float64) *task {
	return slices.MaxFunc(tasks, func(a, b *task) int { return cmp.Compare(value(a), value(b)) })
}

// compareDown orders the greater first.
func compareDown(a, b float64) int { return cmp.Compare(b, a) }

// longestFirst sorts tasks, and returns the ids of their attempts.
func longestFirst(tasks []*task) []string {
	slices.SortStableFunc(tasks, func(a, b *task) int { return compareDown(lengthOf(a), lengthOf(b)) })
	ids := make([]string, min(len(tasks), maxNamed))
	for i := range ids {
		ids[i] = tasks[i].ID
	}
	return ids
}

// intercept fits a line to the tasks' work against their bytes, and returns its value at no bytes. known says that
// the fit pins that down, and plain that the sizes either vary widely or explain most of how the times do.
func intercept(tasks []*task) (value float64, known, plain bool) {
	n := float64(len(tasks))
	meanX, meanY := sum(tasks, bytesOf)/n, sum(tasks, workOf)/n
	var xx, xy, yy float64
	for _, t := range tasks {
		x, y := t.bytes-meanX, t.work-meanY
		xx, xy, yy = xx+x*x, xy+x*y, yy+y*y
	}
	if n < 3 || meanX <= 0 || xx == 0 {
		return 0, false, false
	}
	explained := xy * xy / xx
	deviation := math.Sqrt(max(yy-explained, 0) / (n - 2) * (1/n + meanX*meanX/xx))
	return meanY - xy/xx*meanX, deviation < meanY/8, math.Sqrt(xx/n) > meanX/5 || explained > yy/2
}
