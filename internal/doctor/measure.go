package doctor

import (
	"math"
	"slices"
	"strings"

	"kozo/internal/counter"
	"kozo/internal/history"
)

// unknown stands for a counter that the history lacks.
const unknown = -1

// task is a map or a reduce that succeeded, measured by the attempt that did.
type task struct {
	*history.Attempt
	// index is its place in its stage.
	index int
	// work is a map's whole time, or a reduce's sort and reduce. copying is a reduce's shuffle without its wait for the
	// maps and without its own start-up.
	work, copying float64
	// records and bytes are its input, and groups is the number of keys in a reduce's.
	records, bytes, groups float64
	// output is the records that it wrote, and cpu is its scripts' on kozo, or else the whole task's.
	output, cpu float64
	// explained is set once a finding has accounted for its time.
	explained bool
}

// stage is the maps or the reduces.
type stage struct {
	kind  history.Kind
	tasks []*task
	keys  map[counter.Key]counter.Key
	// typical has the medians of the tasks that had input.
	typical task
	// slots is the most of its attempts that ran at once, in a job that succeeded.
	slots int
	// recut is set once a finding has shared the stage's work out anew, and slowHost if one held it up.
	recut, slowHost bool
}

// startup is how long a task of this job takes before its first record: a best guess, and the most that it can be.
type startup struct{ likely, most float64 }

func (e *exam) measure() {
	e.maps, e.reduces = newStage(e.job, history.Map), newStage(e.job, history.Reduce)
	for _, t := range e.maps.tasks {
		t.work = t.Start.Until(t.Finish).Seconds()
		t.records, t.bytes = e.maps.count(t, counter.MapInputRecords), e.maps.count(t, counter.BytesRead)
		t.output, t.cpu = e.maps.count(t, counter.MapOutputRecords), e.maps.count(t, counter.CPUMillis)/1000
	}
	mapsEnd := MapsEnd(e.job)
	e.startup = e.guessStartup(mapsEnd)
	for _, t := range e.reduces.tasks {
		times := DivideReduce(t.Attempt, mapsEnd)
		t.work = (times.Sort + times.Reduce).Seconds()
		t.copying = min(times.Shuffle.Seconds(), (times.Wait+times.Shuffle).Seconds()-e.setUp(times))
		t.records, t.bytes = e.reduces.count(t, counter.ReduceInputRecords), e.reduces.count(t, counter.ReduceShuffleBytes)
		t.output, t.cpu = e.reduces.count(t, counter.ReduceOutputRecords), e.reduces.count(t, counter.CPUMillis)/1000
		t.groups = e.reduces.count(t, counter.ReduceInputGroups)
	}
	e.maps.typical, e.reduces.typical = typicalOf(e.maps.tasks), typicalOf(e.reduces.tasks)
}

func newStage(job *history.Job, kind history.Kind) stage {
	s := stage{kind: kind}
	var tasks []task
	for _, t := range job.Tasks {
		if t.Kind != kind {
			continue
		}
		for _, attempt := range slices.Backward(t.Attempts) {
			if attempt.State == history.Succeeded && timed(attempt) {
				tasks = append(tasks, task{Attempt: attempt, index: len(tasks)})
				break
			}
		}
	}
	for i := range tasks {
		s.tasks = append(s.tasks, &tasks[i])
	}
	if len(tasks) > 0 {
		s.keys = standIns(tasks[0].counters())
	}
	return s
}

func (t *task) counters() history.Counters {
	if t.Counters.Len() > 0 {
		return t.Counters
	}
	return t.Task.Counters
}

// standIns finds other names for the counters that a task lacks. Hadoop 0.18 has only labels, and the bytes that a
// map read may be counted only under the name of a file system, which can be any.
func standIns(have history.Counters) map[counter.Key]counter.Key {
	wanted := map[string]counter.Key{
		"map input records": counter.MapInputRecords, "map output records": counter.MapOutputRecords,
		"map input bytes": counter.BytesRead, "map output bytes": counter.MapOutputBytes,
		"combine input records": counter.CombineInputRecords, "combine output records": counter.CombineOutputRecords,
		"reduce input records": counter.ReduceInputRecords, "reduce output records": counter.ReduceOutputRecords,
		"reduce input groups": counter.ReduceInputGroups,
	}
	keys, mostRead := map[counter.Key]counter.Key{}, int64(0)
	for _, group := range have.Groups() {
		for _, c := range group.Counters {
			key, ok := wanted[strings.ToLower(c.Label)]
			if group.Name == history.FileSystemGroup && strings.HasSuffix(c.Name, "_BYTES_READ") {
				weight := c.Value + 1
				if c.Name == "FILE_BYTES_READ" { // It counts spills too, so any other is better.
					weight = 1
				}
				key, ok = counter.BytesRead, c.Value > 0 && weight > mostRead
				if ok {
					mostRead = weight
				}
			}
			if value, has := have.Get(key); ok && (!has || key == counter.BytesRead && value == 0) {
				keys[key] = counter.Key{Group: group.Name, Name: c.Name}
			}
		}
	}
	return keys
}

// count returns one of a task's counters, or unknown.
func (s *stage) count(t *task, key counter.Key) float64 {
	if other, ok := s.keys[key]; ok {
		key = other
	}
	if value, ok := t.counters().Get(key); ok && value >= 0 {
		return float64(value)
	}
	return unknown
}

// guessStartup goes by the tasks that did next to nothing else: set-up tasks, and the shuffles that had no wait.
func (e *exam) guessStartup(mapsEnd history.Millis) startup {
	s := startup{e.usualStartup, e.longestStartup}
	if e.job.Uber {
		return startup{}
	}
	for _, t := range e.maps.tasks {
		s.most = min(s.most, t.work)
	}
	var idle []float64
	for attempt := range e.job.Attempts(history.Setup, history.Reduce) {
		end := attempt.ShuffleDone
		if attempt.Task.Kind == history.Setup {
			end = attempt.Finish
		} else if attempt.Start < mapsEnd {
			continue
		}
		if took := attempt.Start.Until(end).Seconds(); attempt.State == history.Succeeded && took > 0 && took <= s.most {
			idle = append(idle, took)
		}
	}
	if e.engine != onKozo && len(idle) > 0 {
		s.likely = median(idle)
	}
	s.likely = min(s.likely, s.most)
	return s
}

// setUp is the part of a reduce's wait and shuffle that went on starting it.
func (e *exam) setUp(times ReduceTimes) float64 {
	whole := (times.Wait + times.Shuffle).Seconds()
	if wasReady := times.Wait > 0 && times.Shuffle.Seconds() <= e.poll; wasReady || whole > e.startup.most {
		return min(whole, e.startup.likely)
	}
	return whole
}

func typicalOf(tasks []*task) task {
	if fed := filter(tasks, func(t *task) bool { return t.records != 0 }); len(fed) > 0 {
		tasks = fed
	}
	return task{
		work: medianOf(tasks, workOf), copying: medianOf(tasks, copyingOf), cpu: medianOf(tasks, cpuOf),
		records: medianOf(tasks, recordsOf), bytes: medianOf(tasks, bytesOf), groups: medianOf(tasks, groupsOf),
	}
}

// sizeAgainst is how many times the input of other a task had, by whichever measure makes that more.
// It is 1 if nothing says.
func (t *task) sizeAgainst(other *task) float64 {
	size := math.Inf(-1)
	if t.records >= 0 && other.records > 0 {
		size = t.records / other.records
	}
	if t.bytes >= 0 && other.bytes > 0 {
		size = max(size, t.bytes/other.bytes)
	}
	if size < 0 {
		return 1
	}
	return size
}

// fixedPart is the part of a task's work that does not grow with its input.
func (e *exam) fixedPart(s *stage) float64 {
	if s.kind == history.Reduce {
		return 0
	}
	return e.startup.likely
}

// expected is the work of a task that is as quick as typical, and so many times its size.
func (e *exam) expected(s *stage, typical *task, size float64) float64 {
	fixed := min(e.fixedPart(s), typical.work)
	return fixed + (typical.work-fixed)*size
}

func workOf(t *task) float64    { return t.work }
func copyingOf(t *task) float64 { return t.copying }
func lengthOf(t *task) float64  { return t.copying + t.work }
func cpuOf(t *task) float64     { return t.cpu }
func recordsOf(t *task) float64 { return t.records }
func bytesOf(t *task) float64   { return t.bytes }
func groupsOf(t *task) float64  { return t.groups }
func outputOf(t *task) float64  { return t.output }
