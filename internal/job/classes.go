package job

import (
	"slices"
	"strings"

	"kozo/internal/conf"
	"kozo/internal/problem"
)

const hadoopPackage = "org.apache.hadoop."

// class is a Java class that kozo stands in for: its name below hadoopPackage.
type class string

const (
	textInput           class = "mapred.TextInputFormat"
	keyValueInput       class = "mapred.KeyValueTextInputFormat"
	nLineInput          class = "mapred.lib.NLineInputFormat"
	combineTextInput    class = "mapred.lib.CombineTextInputFormat"
	sequenceInput       class = "mapred.SequenceFileInputFormat"
	sequenceTextInput   class = "mapred.SequenceFileAsTextInputFormat"
	sequenceBinaryInput class = "mapred.SequenceFileAsBinaryInputFormat"
	streamInput         class = "streaming.StreamInputFormat"

	xmlReader          class = "streaming.StreamXmlRecordReader"
	lineReader         class = "mapred.LineRecordReader"
	keyValueLineReader class = "mapred.KeyValueLineRecordReader"

	textOutput     class = "mapred.TextOutputFormat"
	sequenceOutput class = "mapred.SequenceFileOutputFormat"
	nullOutput     class = "mapred.lib.NullOutputFormat"
	lazyOutput     class = "mapred.lib.LazyOutputFormat"

	hashPartitioner     class = "mapred.lib.HashPartitioner"
	keyFieldPartitioner class = "mapred.lib.KeyFieldBasedPartitioner"
	keyFieldComparator  class = "mapred.lib.KeyFieldBasedComparator"
	textComparator      class = "io.Text$Comparator"

	identityMapper    class = "mapred.lib.IdentityMapper"
	identityReducer   class = "mapred.lib.IdentityReducer"
	fieldSelection    class = "mapred.lib.FieldSelectionMapReduce"
	aggregateReducer  class = "mapred.lib.aggregate.ValueAggregatorReducer"
	aggregateCombiner class = "mapred.lib.aggregate.ValueAggregatorCombiner"
	pipeMapper        class = "streaming.PipeMapper"
	pipeCombiner      class = "streaming.PipeCombiner"
	pipeReducer       class = "streaming.PipeReducer"
)

func (c class) String() string { return hadoopPackage + string(c) }

func simpleName(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

// choice is the classes that can fill one place in a job.
type choice struct {
	name string
	// classes starts with the default.
	classes []class
	// newPackage, if any, holds the classes' twins in Hadoop's second Java API.
	newPackage string
}

var (
	inputFormats = choice{"input format", []class{
		textInput, keyValueInput, nLineInput, combineTextInput, sequenceInput, sequenceTextInput, sequenceBinaryInput, streamInput,
	}, "mapreduce.lib.input."}
	recordReaders = choice{"record reader", []class{keyValueLineReader, lineReader, xmlReader}, "streaming.mapreduce."}
	outputFormats = choice{"output format", []class{textOutput, sequenceOutput, nullOutput}, "mapreduce.lib.output."}
	partitioners  = choice{"partitioner", []class{hashPartitioner, keyFieldPartitioner}, "mapreduce.lib.partition."}
	comparators   = choice{"comparator", []class{textComparator, keyFieldComparator}, "mapreduce.lib.partition."}
	mappers       = choice{"mapper", []class{identityMapper, fieldSelection}, ""}
	reducers      = choice{"reducer", []class{identityReducer, fieldSelection, aggregateReducer, aggregateCombiner}, ""}
)

// find returns the class that name spells, or else the default class and an error.
func (r *choice) find(name string) (class, error) {
	simpleNames := make([]string, len(r.classes))
	for i, c := range r.classes {
		simpleNames[i] = simpleName(string(c))
		isTwin := r.newPackage != "" && name == hadoopPackage+r.newPackage+simpleNames[i]
		if name == c.String() || isTwin || name == simpleNames[i] && c.hasShortName() {
			return c, nil
		}
	}
	if near, ok := conf.Nearest(simpleName(name), simpleNames); ok {
		return r.classes[0], problem.New(problem.Usage, "class not found : %s", name).
			WithFix("Write %s", r.classes[slices.Index(simpleNames, near)])
	}
	return r.classes[0], problem.New(problem.Usage, "class not found : %s; kozo does not run Java classes", name).
		WithFix("For the %s, kozo has these of Hadoop's built in: %s.", r.name, strings.Join(simpleNames, ", "))
}

// hasShortName reports whether Hadoop Streaming knows c without its package.
func (c class) hasShortName() bool {
	return slices.Contains([]class{textInput, keyValueInput, sequenceInput, sequenceTextInput, streamInput, xmlReader}, c)
}

// class returns the class that a property names.
func (r *reader) class(property string, among *choice) class {
	c, err := among.find(r.word(property, among.classes[0].String()))
	if err != nil {
		r.invalid(property, err)
	}
	return c
}

// isJavaName tells a class from a command, which Hadoop does by trying to load it.
func isJavaName(command string) bool {
	domain, _, _ := strings.Cut(command, ".")
	name := simpleName(command)
	return slices.Contains([]string{"org", "com", "net", "edu", "io"}, domain) && strings.Count(command, ".") >= 2 &&
		!strings.ContainsAny(command, " /-") && len(name) > 2 && 'A' <= name[0] && name[0] <= 'Z'
}
