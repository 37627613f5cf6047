package job

import (
	"errors"
	"strconv"
	"strings"

	"kozo/internal/input"
	"kozo/internal/keyspec"
)

const (
	propComparator       = "mapreduce.job.output.key.comparator.class"
	propComparatorKeys   = "mapreduce.partition.keycomparator.options"
	propPartitionerKeys  = "mapreduce.partition.keypartitioner.options"
	propPartitionerCount = "num.key.fields.for.partition"
	propKeySeparator     = "mapreduce.map.output.key.field.separator"
	propSortSize         = "mapreduce.task.io.sort.mb"
)

// kozo's own partitioners.
const (
	balancedPartitioner = "balanced"
	explicitPartitioner = "explicit"
)

// shuffle reads how keys are sorted and shared out.
func (r *reader) shuffle(j *Job) {
	if j.SortBytes = int64(r.int(propSortSize, 0)) << 20; j.SortBytes <= 0 && r.has(propSortSize) {
		r.invalid(propSortSize, errors.New("it must be at least 1"))
	}
	if r.keysAreLongs(j) {
		j.Order, j.Partitioner = keyspec.LongOrder(), keyspec.LongPartitioner()
	}
	separator := r.separator(propKeySeparator, "\t")
	r.order(j, separator)
	// Hadoop makes no partitioner for one reducer, and so finds no fault with it.
	if r.word(propPartitioner, "") == explicitPartitioner && j.Reduces > 0 {
		j.Partitioning = Explicit
	} else if j.Reduces > 1 {
		r.partitioner(j, separator)
	}
	// Hadoop groups by whole keys under either of the comparators that kozo has.
	r.class("mapreduce.job.output.group.comparator.class", &comparators)
}

// keysAreLongs reports whether the identity mapper passes on keys that Hadoop holds as numbers.
func (r *reader) keysAreLongs(j *Job) bool {
	if j.Mapper.Args != nil || j.Mapper.Builtin != nil {
		return false
	}
	switch j.Input.Format {
	case input.Text, input.NLine:
		if j.Reducer.Args != nil {
			r.warn("without a -mapper command, each line's key is its offset in its file; for the lines alone, use -mapper cat")
		}
		return true
	case input.Sequence:
		// A reducer that is a script makes Text the default.
		keyClass := "Text"
		if j.Reducer.Args == nil {
			keyClass = r.word("mapreduce.job.output.key.class", "LongWritable")
		}
		keyClass = simpleName(r.word("mapreduce.map.output.key.class", keyClass))
		return keyClass == "LongWritable" || keyClass == "IntWritable"
	}
	return false
}

func (r *reader) order(j *Job, separator string) {
	if r.class(propComparator, &comparators) != keyFieldComparator {
		if r.has(propComparatorKeys) {
			r.warn("%s has no effect without -D %s=%s", propComparatorKeys, propComparator, keyFieldComparator)
		}
		return
	}
	order, ignored, err := keyspec.NewOrder(r.text(propComparatorKeys, ""), separator)
	j.Order = order
	r.checkKeyOptions(j, propComparatorKeys, separator, order.Fields(), ignored, err)
}

func (r *reader) partitioner(j *Job, separator string) {
	property, options := propPartitionerKeys, r.text(propPartitionerKeys, "")
	if r.has(propPartitionerCount) {
		property, options = propPartitionerCount, ""
		if n := r.int(property, 0); n > 0 {
			options = "-k1," + strconv.Itoa(n)
		}
	}
	if r.word(propPartitioner, "") == balancedPartitioner {
		leading, err := keyspec.NewLeading(j.Order, options, separator)
		if err != nil {
			r.invalid(property, err)
		}
		j.Partitioning, j.Leading = Balanced, leading
		return
	}
	if r.class(propPartitioner, &partitioners) != keyFieldPartitioner {
		if r.has(property) {
			r.warn("%s has no effect without -partitioner %s, so one group's records may reach different reducers",
				property, keyFieldPartitioner)
		}
		return
	}
	partitioner, ignored, err := keyspec.NewPartitioner(options, separator)
	j.Partitioner = partitioner
	r.checkKeyOptions(j, property, separator, partitioner.Fields(), ignored, err)
}

func (r *reader) checkKeyOptions(j *Job, property, separator string, fields int, ignored []string, err error) {
	if err != nil {
		r.invalid(property, err)
	}
	if ignored != nil {
		r.warn("%s: Hadoop ignores %s; the options are -n, -r, -nr and such as -k2,2nr", property, strings.Join(ignored, " "))
	}
	if out := j.Mapper.Output; j.Mapper.Args != nil && out.Separator == separator && out.Keys < fields {
		r.warn("%s names field %d, but keys end after field %d; set -D stream.num.map.output.key.fields=%d", property, fields, out.Keys, fields)
	}
}
