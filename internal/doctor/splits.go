package doctor

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"kozo/internal/history"
)

const (
	// A split that is no larger and no longer than this is not worth cutting just because slots are free.
	modestSplit, modestMap = 8 << 20, 30
	// The bytes a second of a slow script that computes, and of one that waits for something on each record.
	slowScript, crawlingScript = 1 << 20, 100 << 10
	// mostlyStartup is a little under half, since the estimate is rough.
	mostlyStartup = 0.45
	// largestSplit is the most that a fix puts into one map.
	largestSplit = 256 << 20
)

// unsplittable reports whether a name, or a split as kozo prints it, is that of a file which one map must read whole.
func unsplittable(name string) bool {
	extension, _, _ := strings.Cut(path.Ext(name), ":")
	return slices.Contains([]string{".gz", ".deflate", ".snappy", ".lz4", ".zst"}, extension)
}

// perSplit reports whether the mapper seems to print a summary of its split, as `wc -l` and `head` do, with nothing
// to add the summaries up. Other splits would give another answer.
func (e *exam) perSplit() bool {
	first := e.maps.tasks[0].output
	return first > 0 && !slices.ContainsFunc(e.maps.tasks, func(t *task) bool { return t.output != first || t.records < 10*first })
}

const perSplitWarning = " No option is given: each map printed the same few records, so the answer may depend on the splits."

// splitOptions are those that cut the job's input among so many maps. They cannot join files.
func (e *exam) splitOptions(maps int) []string {
	bytes, fewer := sum(e.maps.tasks, bytesOf), maps < len(e.maps.tasks)
	each := int64(math.Ceil(bytes / float64(maps)))
	switch records := sum(e.maps.tasks, recordsOf); {
	case e.perSplit():
		return nil
	case strings.HasSuffix(e.setting("mapred.input.format.class"), "NLineInputFormat") && records > 0:
		return []string{e.option("mapreduce.input.lineinputformat.linespermap", int64(math.Ceil(records/float64(maps))))}
	case bytes <= 0:
		return nil
	case e.fujitsu():
		return []string{e.option("pdfs.fs.local.block.size", each)}
	case fewer:
		return []string{e.option("mapreduce.input.fileinputformat.split.minsize", each)}
	case e.setting("mapred.mapper.new-api") == "true" || strings.Contains(e.setting("mapred.input.format.class"), "Combine"):
		return []string{e.option("mapreduce.input.fileinputformat.split.maxsize", each)}
	}
	options := []string{e.option("mapreduce.job.maps", maps)}
	if e.number("mapreduce.input.fileinputformat.split.minsize", 0) > float64(each) {
		options = append(options, e.option("mapreduce.input.fileinputformat.split.minsize", 1))
	}
	return options
}

// files is the number of input files, or unknown.
func (e *exam) files() int {
	if e.job.Run != nil {
		return e.job.Run.Plan.Files
	}
	return int(e.number("mapreduce.input.fileinputformat.numinputfiles", unknown))
}

// bigInput looks for a few maps that were long because they had the most input, or for too few maps altogether.
func (e *exam) bigInput() {
	s := &e.maps
	if !e.open(s) {
		return
	}
	slots := e.slotsFor(s)
	big := filter(s.tasks, func(t *task) bool {
		return !t.explained && t.sizeAgainst(&s.typical) >= bigFactor && t.work >= 1.3*s.typical.work
	})
	longest := greatest(s.tasks, workOf)
	whole := unsplittable(longest.split()) || e.engine != onKozo && unsplittable(e.setting("mapreduce.input.fileinputformat.inputdir"))
	if e.engine != onKozo && len(s.tasks) == 1 && whole {
		slots = e.reduceSlots()
	}
	summary, at := "", plainFault
	switch {
	case len(big) > 0 && len(big) <= max(min(len(s.tasks)/3, 3), len(s.tasks)/10): // More are a second kind of input.
		longest = greatest(big, workOf)
		summary = fmt.Sprintf("one map had %s the typical input", times(longest.sizeAgainst(&s.typical)))
		if len(big) > 1 {
			summary = fmt.Sprintf("%s had up to %s the typical input", many(len(big), "map"), times(longest.sizeAgainst(&s.typical)))
		}
	case (len(big) > 0 || 2*len(s.tasks) <= slots) && (whole || longest.bytes > modestSplit || longest.work > modestMap) && len(s.tasks) <= slots:
		big, at = []*task{longest}, redesign
		summary = fmt.Sprintf("the input made only %s, and most of %s stood empty", many(len(s.tasks), "map"), many(slots, "slot"))
	default:
		return
	}
	maps := slots * max(int(math.Round(float64(len(s.tasks))/float64(slots))), 1)
	seconds, ok := e.adoptCut(s, cut{tasks: maps, slots: slots, fixed: e.startup.likely}, at)
	if !ok {
		return
	}
	f := Finding{Cause: BigInput, Seconds: seconds, Summary: summary, Attempts: longestFirst(big), Evidence: e.accounts(big)}
	if len(s.tasks) > 1 {
		f.Evidence = append(f.Evidence, s.accountOfTypical())
	}
	// Hadoop does not record a map's file, but a compressed one has far fewer bytes to a record than a plain one.
	dense := longest.bytes*s.typical.records < 0.6*s.typical.bytes*longest.records
	const repack = "store it as several files, or uncompressed, or as bzip2"
	switch {
	case whole || unsplittable(longest.split()):
		f.Advice = "Its file is compressed in a way that cannot be split, so no setting helps: " + repack + "."
	case dense && e.engine != onKozo:
		f.Advice = "Its file seems to be compressed in a way that cannot be split, as gzip is, so no setting helps: " + repack + "."
	default:
		f.Advice, f.Fix = "Cut the input into smaller splits.", e.splitOptions(max(maps, len(s.tasks)))
		if e.perSplit() {
			f.Advice += perSplitWarning
		} else if e.engine != onKozo {
			f.Advice += " If the file is gzipped, which cannot be split, " + repack + "."
		}
	}
	e.report(f)
}

// mapStartup is how much of a map's time does not depend on its input. Where the times follow the sizes, they say.
// Otherwise it is the time that so little input cannot account for, within what a start-up can take.
func (e *exam) mapStartup(tasks []*task) float64 {
	typical := e.maps.typical
	fitted, known, plain := intercept(tasks)
	if known && plain {
		return min(max(fitted, 0), typical.work)
	}
	startup := e.startup.likely
	if typical.bytes < 0 {
		return startup
	}
	if e.engine == onKozo { // An interpreter starts by computing.
		startup = max(startup, min(typical.work-typical.bytes/slowScript, 2*typical.cpu+e.gap))
	}
	if reading := typical.bytes / crawlingScript; reading < typical.work/4 {
		startup = max(startup, min(typical.work-reading, e.longestStartup))
	}
	if known && fitted > typical.work/2 {
		return min(startup, fitted)
	}
	return startup
}

// smallFiles looks for many waves of maps that are mostly start-up.
func (e *exam) smallFiles() {
	s := &e.maps
	if !e.open(s) || len(s.tasks) <= e.fewWaves*e.slotsFor(s) {
		return
	}
	slots, gap := e.slotsFor(s), min(medianOf(e.plan.maps.turns, func(t turn) float64 { return t.gap }), e.gap)
	startup := e.mapStartup(filter(s.tasks[slots:], func(t *task) bool { return !t.explained })) // The first wave finds cold caches.
	if startup+gap < mostlyStartup*(s.typical.work+gap) {
		return
	}
	bytes := max(sum(s.tasks, bytesOf), 0)
	maps := slots * int(min(max(math.Ceil(bytes/largestSplit/float64(slots)), 1), float64(len(s.tasks)/slots)))
	seconds, ok := e.adoptCut(s, cut{tasks: maps, slots: slots, fixed: startup}, redesign)
	if !ok {
		return
	}
	f := Finding{
		Cause: SmallFiles, Seconds: seconds,
		Summary: fmt.Sprintf("%s had so little input that about %s of their time was start-up",
			many(len(s.tasks), "map"), percent(startup+gap, s.typical.work+gap)),
		Evidence: []string{s.accountOfTypical()},
		Advice:   fmt.Sprintf("Give the input to about %s.", many(maps, "map")),
	}
	format, files := e.setting("mapred.input.format.class"), e.files()
	switch plainText := strings.HasSuffix(format, ".TextInputFormat") && e.setting("stream.map.streamprocessor") != ""; {
	case e.perSplit():
		f.Advice += perSplitWarning
	case files > 0 && files <= maps || strings.HasSuffix(format, "NLineInputFormat"):
		f.Fix = e.splitOptions(maps)
	case plainText && e.engine != onTrackers && bytes > 0:
		// With any format but the default, streaming would put each line's offset before it.
		f.Fix = []string{
			e.option("mapreduce.input.fileinputformat.split.maxsize", int64(math.Ceil(bytes/float64(maps)))),
			e.option("stream.map.input.ignoreKey", true), "-inputformat org.apache.hadoop.mapred.lib.CombineTextInputFormat",
		}
		f.Advice += " A map then reads many files, so first make sure that the mapper does not ask which file it is in."
	default:
		f.Advice += " Join the small files into larger ones."
	}
	e.report(f)
}

// lastWave looks for tasks of like length of which a few were left over to run alone.
func (e *exam) lastWave(s *stage) {
	if !e.open(s) {
		return
	}
	turns := filter(e.plan.of(s).turns, func(t turn) bool { return t.wins })
	slots := e.slotsFor(s)
	left := len(turns) % slots
	if len(turns) < slots || left == 0 || 2*left > slots {
		return
	}
	var last []*task
	for _, t := range turns[len(turns)-left:] {
		last = append(last, t.task)
	}
	// A wave that is mostly start-up is the price of having tasks at all.
	longest, fixed := lengthOf(greatest(last, lengthOf)), e.fixedPart(s)
	if longest < lengthOf(&s.typical)/2 || longest-fixed < e.least(imbalance) {
		return
	}
	full := len(turns) - left
	seconds, ok := e.adoptCut(s, cut{tasks: full, slots: slots, fixed: fixed}, imbalance)
	if !ok {
		return
	}
	f := Finding{
		Cause: LastWave, Seconds: seconds, Attempts: longestFirst(last), Evidence: append(e.accounts(last), s.accountOfTypical()),
		Summary: fmt.Sprintf("%s on %s left %d to run alone at the end", many(len(turns), string(s.kind)), many(slots, "slot"), left),
		Advice:  fmt.Sprintf("Make the number of %ss a multiple of %d.", s.kind, slots),
	}
	switch files := e.files(); {
	case s.kind == history.Reduce:
		f.Fix = e.reducerOptions(full)
	case e.perSplit():
		f.Advice += perSplitWarning
	case unsplittable(last[0].split()):
		f.Advice += " These files cannot be split, so that means changing their number."
	case files > 1 && !e.fujitsu(): // A split never spans files, so cut each into as many as there are slots.
		f.Advice += fmt.Sprintf(" Best is to store the input as %s of equal size; smaller splits help too, at the cost of more start-ups.", many(full, "file"))
		f.Fix = e.splitOptions(len(turns) * slots)
	default:
		f.Fix = e.splitOptions(full)
	}
	e.report(f)
}
