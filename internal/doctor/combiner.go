package doctor

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"kozo/internal/conf"
	"kozo/internal/counter"
	"kozo/internal/show"
)

// combined is at most how many records the maps would send if each sent one for each key, or unknown.
func (e *exam) combined() float64 {
	groups := sum(e.reduces.tasks, groupsOf)
	if groups <= 0 {
		return unknown
	}
	return sum(e.maps.tasks, func(t *task) float64 {
		if t.Facts != nil && t.Facts.DistinctKeys > 0 {
			return min(float64(t.Facts.DistinctKeys), groups)
		}
		return min(t.output, groups)
	})
}

// combinable reports whether the job has no combiner, and a reducer that folds each key into about one record.
func (e *exam) combinable() bool {
	output, records := sum(e.reduces.tasks, outputOf), sum(e.reduces.tasks, recordsOf)
	return sum(e.maps.tasks, func(t *task) float64 { return max(e.maps.count(t, counter.CombineInputRecords), 0) }) == 0 &&
		output >= 0 && output <= 2*sum(e.reduces.tasks, groupsOf) && output <= records/2
}

const (
	// A reducer that takes less than lightReducer seconds for a record does little but read it.
	lightReducer = 100e-6
	// A combiner is worth its trouble if it leaves no more than this share of the records.
	worthCombining = 0.25
)

func (e *exam) noCombiner() {
	s := &e.reduces
	if !e.open(s) || !e.open(&e.maps) || !e.combinable() {
		return
	}
	records, left, work := sum(s.tasks, recordsOf), e.combined(), sum(s.tasks, lengthOf)
	if left <= 0 || left > worthCombining*records {
		return
	}
	// A reducer that works hard on each record would do the same as a combiner. Only where nearly all the records
	// repeat is it worth writing a lighter one.
	if work > lightReducer*records && left > records/20 {
		return
	}
	// The reducer's CPU is not saved, but moves to the maps.
	moved := min(max(sum(s.tasks, cpuOf), 0), sum(s.tasks, workOf)) / float64(len(e.maps.tasks))
	fixed := e.plan
	fixed.maps = fixed.maps.change(func(t *turn) { t.length += moved })
	fixed.reduces = fixed.reduces.change(func(t *turn) {
		waiting := min(t.task.copying, e.poll, t.length)
		t.length = waiting + (t.length-waiting)*left/records
	})
	seconds, ok := e.adopt(fixed, redesign)
	if !ok {
		return
	}
	s.recut = true
	f := Finding{
		Cause: NoCombiner, Seconds: seconds, Try: e.tryCombiner(),
		Summary: fmt.Sprintf("the maps sent %s, which a combiner could cut to %s", many(records, "record"), many(left, "record")),
		Evidence: []string{
			fmt.Sprintf("The reduces had %s, and printed %s.", many(sum(s.tasks, groupsOf), "key"), many(sum(s.tasks, outputOf), "record")),
			s.accountOfTypical(), describeKeys(heavyKeys(s.tasks...), records),
		},
		Advice: "Add a combiner, or add up in the mapper. The reducer serves as one only if it can read its own output: one that counts lines cannot.",
	}
	if sum(s.tasks, workOf) > 2*moved*float64(len(e.maps.tasks)) {
		f.Evidence = append(f.Evidence, "The reducer spent most of its time off the CPU. The saving is that of a combiner which does not.")
	}
	e.report(f)
}

// command decodes a script's command as streaming stores it. It is empty if that is damaged.
func command(setting string) string {
	text, _ := url.QueryUnescape(setting)
	return text
}

// tryCombiner is the command that tests the reducer as a combiner. It is empty unless the job's scripts are known.
func (e *exam) tryCombiner() string {
	mapper, reducer := command(e.setting("stream.map.streamprocessor")), command(e.setting("stream.reduce.streamprocessor"))
	if mapper == "" || reducer == "" {
		return ""
	}
	words := []string{"kozo", "try"}
	add := func(option, value string) {
		if value != "" {
			words = append(words, option, conf.MaskText(value))
		}
	}
	for _, name := range []string{
		"stream.num.map.output.key.fields", "stream.map.output.field.separator", "stream.reduce.input.field.separator",
		"stream.num.reduce.output.key.fields", "stream.reduce.output.field.separator", "stream.map.input.ignoreKey",
		"mapreduce.job.output.key.comparator.class", "mapreduce.partition.keycomparator.options", "mapreduce.map.output.key.field.separator",
	} {
		if value := cmp.Or(e.settings[name], e.setting(name)); value != "" { // A separator may be a space.
			add("-D", name+"="+value)
		}
	}
	if e.engine == onKozo {
		add("-files", e.setting("mapreduce.job.cache.files"))
		add("-archives", e.setting("mapreduce.job.cache.archives"))
	} else {
		add("-files", e.setting(conf.Files))
		add("-archives", e.setting(conf.Archives))
	}
	if format := e.setting("mapred.input.format.class"); !strings.HasSuffix(format, ".TextInputFormat") {
		add("-inputformat", format)
	}
	for variable := range strings.FieldsSeq(e.setting("stream.addenvironment")) {
		if variable != "HADOOP_ROOT_LOGGER=" {
			add("-cmdenv", variable)
		}
	}
	add("-input", fewInputs(e.setting("mapreduce.input.fileinputformat.inputdir")))
	add("-mapper", mapper)
	add("-combiner", reducer)
	add("-reducer", reducer)
	return show.Command(words...)
}

// fewInputs turns a job's stored list of inputs back into the value of -input. Of a long list, such as a shell makes
// of a glob, it keeps the first, the last and some between: a trial reads only a sample in any case.
func fewInputs(list string) string {
	const most = 4
	paths := strings.Split(strings.NewReplacer(`\\`, `\`, `\,`, ",", ",", "\x00").Replace(list), "\x00")
	if len(paths) > most {
		for i := range most {
			paths[i] = paths[i*(len(paths)-1)/(most-1)]
		}
		paths = paths[:most]
	}
	return strings.Join(paths, ",")
}
