package main

import "slices"

const (
	kB = 1000
	mB = 1000 * kB
	gB = 1000 * mB

	// budget is the memory, in MiB, of the workloads that may not hold their data.
	budget = 256
)

// A workload is one job with one reducer.
type workload struct {
	name, title     string
	input           input
	mapper, reducer string // names in scripts/, or empty for a sort through cat
	byScore         bool   // sorted by -k1,1 -k2,2nr instead of the first field
	unordered       bool   // its output may be in any order
	budgeted        bool
	contestants     []string
}

func (w workload) isSort() bool { return w.mapper == "" }

func workloads() []workload {
	var (
		sorters   = []string{"kozo", "sort", "duckdb", "clickhouse", "polars", "hadoop"}
		scripters = []string{"kozo", "floor", "pipeline", "hadoop"}
		frugal    = []string{"kozo", "sort"}
	)
	return []workload{
		{name: "random", title: "1 GB, random 10-byte keys", input: file(randomKeys, gB), contestants: sorters},
		{name: "urls", title: "500 MB, URL keys", input: file(urlKeys, 500*mB), contestants: sorters},
		{name: "words", title: "300 MB, repeated words", input: file(wordOnes, 300*mB), contestants: sorters},
		{name: "fields", title: "300 MB, `-k1,1 -k2,2nr`", input: file(wordScores, 300*mB), byScore: true, contestants: sorters},
		{name: "ordered", title: "500 MB, already in order", input: file(orderedKeys, 500*mB), contestants: sorters},
		{
			name: "awk", title: "word count in awk, 200 MB", input: file(prose, 200*mB),
			mapper: "words.awk", reducer: "sum.awk", contestants: scripters,
		},
		{
			name: "perl", title: "word count in Perl, 100 MB", input: file(prose, 100*mB),
			mapper: "words.pl", reducer: "sum.pl", contestants: scripters,
		},
		{
			name: "python", title: "distinct pages in Python, 1 GB", input: file(accessLog, gB),
			mapper: "visits.py", reducer: "distinct.py", contestants: scripters,
		},
		{
			name: "gzip", title: "the same from 8 gzip files", input: input{accessLog, 8, gB / 8, true},
			mapper: "visits.py", reducer: "distinct.py", contestants: scripters,
		},
		{
			name: "files", title: "word count in awk, 2,000 files of 5 KB", input: input{prose, 2000, 5 * kB, false},
			mapper: "words.awk", reducer: "sum.awk", contestants: []string{"kozo", "pipeline", "madoop", "hadoop"},
		},
		{
			name: "tiny", title: "word count in Perl, 167 KB", input: file(prose, 167*kB),
			mapper: "words.pl", reducer: "sum.pl", contestants: slices.Concat(scripters, []string{"madoop", "untuned"}),
		},
		{name: "budget1", title: "1 GB in 256 MiB", input: file(randomKeys, gB), budgeted: true, contestants: frugal},
		{name: "budget10", title: "10 GB in 256 MiB", input: file(randomKeys, 10*gB), budgeted: true, contestants: frugal},
	}
}
