package metamorphic

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A record is a line "word TAB score TAB value". Its key is the word, or the word and the score in a secondary sort.
type record struct {
	word  string
	score int
	value string
}

// combineScript is combine in awk. Its output shows how often it ran, and on which values in which order.
const combineScript = `awk -F '\t' '
function flush() { if (n) print word "\t" n "\t" first ".." last }
NR == 1 || $1 "" != word { flush(); word = $1 ""; n = 0; first = substr($3, 1, 8) }
{ n++; last = substr($3, 1, 8) }
END { flush() }'`

func combine(sorted []record) (combined []record) {
	for start, end := 0, 0; start < len(sorted); start = end {
		for end < len(sorted) && sorted[end].word == sorted[start].word {
			end++
		}
		value := fmt.Sprintf("%.8s..%.8s", sorted[start].value, sorted[end-1].value)
		combined = append(combined, record{sorted[start].word, end - start, value})
	}
	return combined
}

func (j job) compare(a, b record) int {
	if c := strings.Compare(a.word, b.word); c != 0 || !j.secondary {
		return c
	}
	return cmp.Compare(b.score, a.score)
}

// partition is Hadoop's hash of the word: the key-field partitioner starts from 0, and a Text's hash from 1.
func (j job) partition(r record) int {
	hash := int32(1)
	if j.secondary {
		hash = 0
	}
	for i := range len(r.word) {
		hash = 31*hash + int32(int8(r.word[i]))
	}
	return int(hash&0x7fffffff) % j.reduces
}

// model works out the job's files and record counters in memory. Its stable sorts keep values in input order.
func (j job) model() (files map[string]string, counters map[string]int64) {
	files, counters = map[string]string{"_SUCCESS": ""}, map[string]int64{}
	count := func(n int, labels ...string) {
		for _, label := range labels {
			if n > 0 {
				counters[label] += int64(n)
			}
		}
	}
	shuffled := make([][]record, j.reduces)
	for _, file := range j.files {
		count(len(file), "Map input records", "Map output records")
		partitions := make([][]record, j.reduces)
		for _, r := range file {
			p := j.partition(r)
			partitions[p] = append(partitions[p], r)
		}
		for p, records := range partitions {
			if j.combined {
				count(len(records), "Combine input records")
				slices.SortStableFunc(records, j.compare)
				records = combine(records)
				count(len(records), "Combine output records")
			}
			shuffled[p] = append(shuffled[p], records...)
		}
	}
	for p, records := range shuffled {
		slices.SortStableFunc(records, j.compare)
		count(len(records), "Reduce input records", "Reduce output records")
		files[fmt.Sprintf("part-%05d", p)] = text(records)
		count(len(slices.CompactFunc(records, func(a, b record) bool { return j.compare(a, b) == 0 })), "Reduce input groups")
	}
	return files, counters
}

func text(records []record) string {
	size := 0
	for _, r := range records {
		size += len(r.word) + len(r.value) + len("\t-20\t\n")
	}
	var all strings.Builder
	all.Grow(size)
	for _, r := range records {
		for _, piece := range [...]string{r.word, "\t", strconv.Itoa(r.score), "\t", r.value, "\n"} {
			all.WriteString(piece)
		}
	}
	return all.String()
}
