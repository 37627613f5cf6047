package differential

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

const (
	mapred = "org.apache.hadoop.mapred."
	lib    = mapred + "lib."

	// mark never occurs in the data, so it can show where a key ends.
	mark = "=>"

	wordMapper = `awk '{ for (i = 1; i <= NF; i++) print $i "\t1" }'`
	sumReducer = `awk -F\t 'NR > 1 && $1 "" != k { print k "\t" n; n = 0 } { k = $1 ""; n += $2 } END { if (NR) print k "\t" n }'`
)

type codec struct{ class, extension string }

// A job is a random job whose answer, once the fields below are allowed for, Hadoop does not leave open.
type job struct {
	*rand.Rand
	files             []string
	properties, flags []string
	reduces           int

	inputCodec     codec
	inputSequence  string // the compression type, if the input is SequenceFiles
	outputSequence bool

	keyEnd       string // if set, output lines start with their key and this; Hadoop's order of values is arbitrary
	keysTie      bool   // different keys may compare as equal, and Hadoop's order of them is arbitrary
	anyPartOrder bool   // Hadoop numbers splits of equal size as the operating system happens to list their files
}

func newJob(seed uint64) *job {
	j := &job{Rand: rand.New(rand.NewPCG(seed, 0))}
	j.reduces = oneOf(j, 1, 1, 2, 3, 5)
	j.outputSequence = j.chance(15)
	oneOf(j, j.awkwardRecords, j.awkwardRecords, j.sortedTable, j.sortedTable, j.inputFormats, j.inputFormats,
		j.wordCount, j.aggregate)()
	j.pickOutput()
	j.flag("-numReduceTasks", fmt.Sprint(j.reduces))
	j.anyPartOrder = j.reduces == 0 && len(j.files) > 1
	return j
}

func (j *job) options(input, output string) []string {
	return slices.Concat([]string{"-fs", "file:///"}, j.properties, []string{"-input", input, "-output", output}, j.flags)
}

func (j *job) set(name string, value any) {
	j.properties = append(j.properties, "-D", fmt.Sprintf("%s=%v", name, value))
}

func (j *job) flag(words ...string) { j.flags = append(j.flags, words...) }

// awkwardRecords tries the rules that cut lines into keys and values, on data that has no form.
func (j *job) awkwardRecords() {
	separator, keyFields := oneOf(j, "\t", "\t", ",", "::", "→"), oneOf(j, 1, 1, 2, 3)
	j.fill(func() string { return j.awkwardLine(separator) })
	j.pickPacking()
	j.cutKeys(separator, keyFields)
	j.flag("-mapper", oneOf(j, "cat", "cat", "cat", "tr a b"))
	if j.chance(20) {
		j.reduces = 0
		return
	}
	if j.chance(50) {
		j.partitionByFields(keyFields)
	}
	switch j.IntN(6) {
	case 0: // Hadoop leaves the keys that lack a sorted field in no particular order
		j.keysTie = true
		j.sortBy(j.textKey(keyFields, 3), j.textKey(keyFields, 3)+"r")
	case 1, 2:
		j.sortBy(oneOf(j, "-k1,1", "-k1,2", "-k1.1,1.2", "-k1.1,2.1") + oneOf(j, "", "r"))
	}
	j.pickReducer()
}

// sortedTable tries the key-field comparator on columns of words and numbers.
func (j *job) sortedTable() {
	separator, columns := oneOf(j, "\t", "\t", ",", "|"), 1+j.IntN(4)
	numeric := make([]bool, columns)
	for i := range numeric {
		numeric[i] = j.chance(50)
	}
	// A last field of padding lets a sort start some characters into a column and still find something.
	padding, keyFields, reach := "", columns, 1
	if j.chance(50) {
		padding, keyFields, reach = "pad"+separator, columns+1, 3
	}
	j.fill(func() string {
		var line string
		for _, isNumber := range numeric {
			if isNumber {
				line += j.number() + separator
			} else {
				line += j.word() + separator
			}
		}
		return line + padding + j.word()
	})
	j.pickBlockSize()
	j.cutKeys(separator, keyFields)
	j.flag("-mapper", "cat")
	var keys []string
	for _, i := range j.Perm(columns)[:1+j.IntN(columns)] {
		if numeric[i] {
			keys = append(keys, fmt.Sprintf("-k%d,%d%s", i+1, i+1, oneOf(j, "n", "n", "nr", "rn", "")))
		} else {
			keys = append(keys, j.textKey(columns, reach)+oneOf(j, "", "r"))
		}
	}
	j.sortBy(oneOf(j, "", "", "", "-r"), strings.Join(keys, " "))
	if j.chance(60) {
		j.partitionByFields(columns)
	}
	j.pickReducer()
}

// inputFormats tries the cutting of files into splits and records, with mappers that show what each map was given.
func (j *job) inputFormats() {
	j.reduces = oneOf(j, 0, 0, j.reduces)
	mapper, delimiter := oneOf(j, "cat", "cat", "cksum", "wc -l"), ""
	format := oneOf(j, "text", "offsets", "delimited", "limited", "pairs", "lines", "combined", "sequence", "sequence")
	if format == "delimited" {
		delimiter = oneOf(j, "||", "aab", "→")
	}
	j.fill(func() string {
		return j.awkwardLine(oneOf(j, "\t", ",")) + oneOf(j, "", delimiter, delimiter+delimiter)
	})
	switch format {
	case "offsets":
		j.set("stream.map.input.ignoreKey", false)
		j.set("stream.map.input.field.separator", oneOf(j, "\t", ":"))
	case "delimited":
		j.set("textinputformat.record.delimiter", delimiter)
	case "limited":
		j.set("mapreduce.input.linerecordreader.line.maxlength", 5+j.IntN(60))
	case "pairs":
		j.set("mapreduce.input.keyvaluelinerecordreader.key.value.separator", oneOf(j, ",", "a", ",a"))
		j.flag("-inputformat", mapred+"KeyValueTextInputFormat")
	case "lines":
		j.set("mapreduce.input.lineinputformat.linespermap", 1+strings.Count(strings.Join(j.files, ""), "\n")/(1+j.IntN(4)))
		j.flag("-inputformat", lib+"NLineInputFormat")
	case "combined": // in which order it joins the files is arbitrary
		mapper, j.reduces = "cat", max(j.reduces, 1)
		j.flag("-inputformat", lib+"CombineTextInputFormat")
	case "sequence":
		j.inputSequence, j.inputCodec = oneOf(j, "NONE", "RECORD", "BLOCK"), j.pickCodec()
		j.flag("-inputformat", mapred+oneOf(j, "SequenceFileAsTextInputFormat", "SequenceFileInputFormat"))
		j.pickBlockSize()
	}
	if format != "lines" && format != "sequence" {
		j.pickPacking()
	}
	j.flag("-mapper", mapper)
	if j.reduces > 0 {
		j.pickReducer()
	}
}

func (j *job) wordCount() {
	j.fill(func() string { return j.word() + " " + j.word() + "  " + j.word() })
	j.pickPacking()
	j.flag("-mapper", wordMapper, "-reducer", sumReducer)
	if j.chance(80) {
		j.flag("-combiner", oneOf(j, sumReducer, sumReducer, "cat", "uniq"))
	}
}

func (j *job) aggregate() {
	j.fill(j.aggregateLine)
	j.pickPacking()
	j.flag("-mapper", "cat", "-reducer", "aggregate")
	j.outputSequence = false // Hadoop mistakes the type of the keys
}

func (j *job) cutKeys(separator string, keyFields int) {
	j.set("stream.num.map.output.key.fields", keyFields)
	if separator != "\t" {
		j.set("stream.map.output.field.separator", separator)
		j.set(oneOf(j, "mapreduce.map.output.key.field.separator", "map.output.key.field.separator"), separator)
	}
}

// textKey returns a -k option over the given number of fields. It starts at most reach characters into one.
func (j *job) textKey(fields, reach int) string {
	first := 1 + j.IntN(fields)
	last := first + j.IntN(fields-first+1)
	start := 1 + j.IntN(reach)
	return oneOf(j,
		fmt.Sprintf("-k%d", first),
		fmt.Sprintf("-k%d,%d", first, first),
		fmt.Sprintf("-k%d,%d", first, last),
		fmt.Sprintf("-k%d.%d,%d.%d", first, start, last, start+j.IntN(3)))
}

func (j *job) partitionByFields(fields int) {
	j.flag("-partitioner", lib+"KeyFieldBasedPartitioner")
	if j.chance(20) {
		j.set("num.key.fields.for.partition", 1+j.IntN(fields))
	} else {
		j.set("mapreduce.partition.keypartitioner.options", j.textKey(fields, 3)+oneOf(j, "", "", " "+j.textKey(fields, 3)))
	}
}

// sortBy sets the key-field comparator, and mostly ends its options with the whole key so that nothing ties.
func (j *job) sortBy(options ...string) {
	if j.keysTie = j.keysTie || j.chance(10); !j.keysTie {
		options = append(options, "-k1r")
	}
	j.set("mapreduce.job.output.key.comparator.class", lib+"KeyFieldBasedComparator")
	j.set("mapreduce.partition.keycomparator.options", strings.Join(strings.Fields(strings.Join(options, " ")), " "))
}

// pickReducer picks one whose output is the same in any order of values, or shows where each key ends.
func (j *job) pickReducer() {
	switch n := j.IntN(100); {
	case n < 4:
		j.flag("-reducer", "sh -c 'cat; exit 3'")
		return
	case n < 20 || j.keysTie:
		j.flag("-reducer", oneOf(j, "sort", "sort", "wc -l"))
	case n < 30:
		j.flag("-reducer", "cut -f1")
	case n < 50:
		j.keyEnd, j.outputSequence = mark, false // without a reducing script, Hadoop mistakes the type of the keys
		j.set("mapreduce.output.textoutputformat.separator", mark)
		return
	default:
		j.keyEnd = mark
		j.set("stream.reduce.input.field.separator", mark)
		j.flag("-reducer", "cat")
	}
	if j.chance(30) {
		j.set("stream.reduce.output.field.separator", oneOf(j, ",", "a", "::"))
		j.set("stream.num.reduce.output.key.fields", 1+j.IntN(3))
	}
	if j.chance(20) {
		j.set("mapreduce.output.textoutputformat.separator", oneOf(j, ";", "<>", "·"))
	}
}

// pickCodec leaves out zstd, which Hadoop has only with its native library.
func (j *job) pickCodec() codec {
	c := oneOf(j, codec{"Gzip", ".gz"}, codec{"BZip2", ".bz2"}, codec{"Default", ".deflate"},
		codec{"Snappy", ".snappy"}, codec{"Lz4", ".lz4"})
	c.class = "org.apache.hadoop.io.compress." + c.class + "Codec"
	return c
}

func (j *job) pickPacking() {
	if j.chance(25) {
		j.inputCodec = j.pickCodec()
	}
	j.pickBlockSize()
}

// pickBlockSize often cuts the input into a handful of splits.
func (j *job) pickBlockSize() {
	if j.chance(60) {
		j.set("fs.local.block.size", 50+len(strings.Join(j.files, ""))/(2+j.IntN(4)))
	}
}

func (j *job) pickOutput() {
	if j.outputSequence {
		j.flag("-outputformat", mapred+"SequenceFileOutputFormat")
		j.set("mapreduce.output.fileoutputformat.compress.type", oneOf(j, "NONE", "RECORD", "BLOCK"))
	}
	if j.chance(25) || j.outputSequence && j.chance(60) {
		j.set("mapreduce.output.fileoutputformat.compress", true)
		j.set("mapreduce.output.fileoutputformat.compress.codec", j.pickCodec().class)
	}
	if j.chance(10) {
		j.flag("-lazyOutput")
	}
}
