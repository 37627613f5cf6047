package conf

import (
	"slices"
	"strings"
)

// Suggest returns the property that name is probably a misspelling of. It is silent about Hadoop's real properties,
// and about names that are not close to one that changes a job.
func Suggest(name string) (string, bool) {
	if Current(name) != name || len(OldNames(name)) > 0 || slices.Contains(lookalikes[:], name) {
		return "", false
	}
	var candidates []string
	for _, current := range important {
		candidates = append(append(candidates, current), OldNames(current)...)
	}
	if slices.Contains(candidates, name) {
		return "", false
	}
	if near, ok := Nearest(name, candidates); ok {
		return near, true
	}
	// People mix the prefix of one generation of names with the rest of the other.
	if prefix, rest, _ := strings.Cut(name, "."); prefix == "mapred" || prefix == "mapreduce" {
		for _, swapped := range []string{"mapred." + rest, "mapreduce." + rest, rest} {
			if slices.Contains(candidates, swapped) {
				return swapped, true
			}
		}
	}
	return "", false
}

// Nearest returns the candidate that word is a slip of the keyboard away from, ignoring case.
func Nearest(word string, candidates []string) (string, bool) {
	limit := 1
	if len(word) >= 22 {
		limit = 3
	} else if len(word) >= 14 {
		limit = 2
	}
	best := ""
	for _, candidate := range candidates {
		if len(candidate) > len(word)+limit || len(candidate) < len(word)-limit {
			continue
		}
		if d := distance(strings.ToLower(word), strings.ToLower(candidate)); d <= limit {
			best, limit = candidate, d-1
		}
	}
	return best, best != ""
}

// distance counts the bytes to add, drop, change or swap with a neighbour to turn a into b.
func distance(a, b string) int {
	older, above, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, above, row = above, row, older
		row[0] = i + 1
		for j := range len(b) {
			change := above[j]
			if a[i] != b[j] {
				change++
			}
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				change = min(change, older[j-1]+1)
			}
			row[j+1] = min(change, row[j]+1, above[j+1]+1)
		}
	}
	return row[len(b)]
}

// important are the properties that people set on a command line and would miss.
var important = [...]string{
	"fs.defaultFS",
	"fs.local.block.size",
	"kozo.s3.worker.credentials",
	"kozo.k8s.pod.template",
	"kozo.worker.binary",
	"kozo.worker.ports",
	"kozo.worker.timeout",
	"kozo.yarn.client",
	"kozo.yarn.jar",
	"mapreduce.fieldsel.data.field.separator",
	"mapreduce.fieldsel.map.output.key.value.fields.spec",
	"mapreduce.fieldsel.reduce.output.key.value.fields.spec",
	"mapreduce.fileoutputcommitter.marksuccessfuljobs",
	"mapreduce.input.fileinputformat.input.dir.recursive",
	"mapreduce.input.fileinputformat.split.maxsize",
	"mapreduce.input.fileinputformat.split.minsize",
	"mapreduce.input.keyvaluelinerecordreader.key.value.separator",
	"mapreduce.input.lineinputformat.linespermap",
	"mapreduce.input.linerecordreader.line.maxlength",
	"mapreduce.job.maps",
	"mapreduce.job.maxtaskfailures.per.tracker",
	"mapreduce.job.name",
	"mapreduce.job.output.key.comparator.class",
	"mapreduce.job.reduces",
	"mapreduce.map.maxattempts",
	"mapreduce.map.output.compress",
	"mapreduce.map.output.compress.codec",
	"mapreduce.map.output.key.field.separator",
	"mapreduce.map.speculative",
	"mapreduce.output.fileoutputformat.compress",
	"mapreduce.output.fileoutputformat.compress.codec",
	"mapreduce.output.fileoutputformat.compress.type",
	"mapreduce.output.textoutputformat.separator",
	"mapreduce.partition.keycomparator.options",
	"mapreduce.partition.keypartitioner.options",
	"mapreduce.reduce.maxattempts",
	"mapreduce.reduce.speculative",
	"mapreduce.task.io.sort.mb",
	"mapreduce.task.timeout",
	"num.key.fields.for.partition",
	"stream.jobconf.truncate.limit",
	"stream.map.input.field.separator",
	"stream.map.input.ignoreKey",
	"stream.map.output.field.separator",
	"stream.non.zero.exit.is.failure",
	"stream.num.map.output.key.fields",
	"stream.num.reduce.output.key.fields",
	"stream.reduce.input.field.separator",
	"stream.reduce.output.field.separator",
	"textinputformat.record.delimiter",
}

// lookalikes are real properties that happen to be close to important ones.
var lookalikes = [...]string{
	"mapreduce.am.max-attempts",
	"mapreduce.job.tags",
	"pdfs.fs.local.block.size",
}
