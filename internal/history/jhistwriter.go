package history

import (
	"cmp"
	_ "embed"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"kozo/internal/event"
	"kozo/internal/id"
)

// schemaJSON is the part of Hadoop's event schema that kozo writes, plus the field moreGroups, which Hadoop skips.
//
//go:embed schema.json
var schemaJSON string

// The positions of schema.json's event types. Those of a reduce attempt follow those of a map attempt.
const (
	jobSubmitted = iota
	jobInited
	jobFinished
	jobFailed
	jobKilled
	taskStarted
	taskFinished
	taskFailed
	attemptStarted
	attemptFinished
	attemptFailed
	attemptKilled
	reduceOffset = 4
)

// The positions of schema.json's event records.
const (
	jobSubmittedRecord = iota
	jobInitedRecord
	jobFinishedRecord
	jobUnsuccessfulRecord
	taskStartedRecord
	taskFinishedRecord
	taskFailedRecord
	attemptStartedRecord
	mapFinishedRecord
	reduceFinishedRecord
	attemptUnsuccessfulRecord
)

const (
	noPort      = -1
	defaultRack = "/default-rack"
	// The branches of a union that may be null.
	absent, present = 0, 1
)

// avro appends values in Avro's binary encoding.
type avro []byte

func (a avro) long(values ...int64) avro {
	for _, value := range values {
		a = binary.AppendVarint(a, value)
	}
	return a
}

func (a avro) int(values ...int) avro {
	for _, value := range values {
		a = a.long(int64(value))
	}
	return a
}

func (a avro) time(t time.Time) avro { return a.long(int64(millis(t))) }

func (a avro) text(values ...string) avro {
	for _, value := range values {
		a = append(a.int(len(value)), value...)
	}
	return a
}

// noSamples appends the four empty arrays in which Hadoop keeps an attempt's progress over time.
func (a avro) noSamples() avro { return a.int(0, 0, 0, 0) }

type jhistWriter struct {
	out           appender
	job           id.Job
	maps, reduces phaseRecord
	containers    int
	counters      avro
}

// phaseRecord is what has been written of the maps, or of the reduces.
type phaseRecord struct {
	taskType string
	offset   int
	// tasks holds the state of each task that has started.
	tasks        map[int]State
	done, failed int
	layout       counterLayout
}

func (w *jhistWriter) phase(task id.Task) *phaseRecord {
	if task.Phase == id.Map {
		return &w.maps
	}
	return &w.reduces
}

func (w *jhistWriter) submitted(path, confPath string, e event.Submitted) {
	w.job = e.Job
	w.maps = phaseRecord{taskType: "MAP", tasks: map[int]State{}}
	w.reduces = phaseRecord{taskType: "REDUCE", offset: reduceOffset, tasks: map[int]State{}}
	w.out.create(path)
	b := append(make(avro, 0, 16<<10), binaryMarker...)
	for line := range strings.Lines(schemaJSON) {
		b = append(b, strings.TrimSpace(line)...)
	}
	const noACLs = 0
	w.out.buffer = append(b, '\n').int(jobSubmitted, jobSubmittedRecord).text(string(e.Job), e.Name, e.User).
		time(e.Time).text(confPath).int(noACLs).text("default")
}

func (w *jhistWriter) planned(e event.Planned) {
	const notUber = 0
	w.out.buffer = avro(w.out.buffer).int(jobInited, jobInitedRecord).text(string(w.job)).time(e.Time).
		int(e.Maps, e.Reduces).text("INITED").int(notUber)
}

func (w *jhistWriter) attemptStarted(e event.AttemptStarted, host string) {
	phase, task, b := w.phase(e.Attempt.Task), e.Attempt.Task.String(), avro(w.out.buffer)
	if _, started := phase.tasks[e.Attempt.Task.Number]; !started {
		phase.tasks[e.Attempt.Task.Number] = Unfinished
		b = b.int(taskStarted, taskStartedRecord).text(task, phase.taskType).time(e.Time).text("")
	}
	w.containers++
	// On YARN, container 1 is the application master's.
	container := fmt.Sprintf("container_%s_01_%06d", strings.TrimPrefix(string(w.job), "job_"), w.containers+1)
	w.out.buffer = b.int(attemptStarted+phase.offset, attemptStartedRecord).text(task, phase.taskType, e.Attempt.String()).
		time(e.Time).text(host).int(noPort, noPort).text(container)
}

func (w *jhistWriter) attemptEnded(e event.AttemptEnded, start time.Time, host string) {
	phase := w.phase(e.Attempt.Task)
	if !phase.layout.fits(e.Counters) {
		phase.layout = newCounterLayout(e.Counters, hiddenFromHadoop(e.Counters))
	}
	w.counters = phase.layout.append(w.counters[:0].text("COUNTERS"), e.Counters)
	if e.State == event.Succeeded {
		w.attemptSucceeded(phase, e, start, host)
	} else {
		w.attemptLost(phase, e, host)
	}
	w.out.flushIfLarge()
}

func (w *jhistWriter) attemptSucceeded(phase *phaseRecord, e event.AttemptEnded, start time.Time, host string) {
	task, attempt := e.Attempt.Task.String(), e.Attempt.String()
	b := avro(w.out.buffer).int(attemptFinished + phase.offset)
	if phase == &w.maps {
		b = b.int(mapFinishedRecord).text(task, attempt, phase.taskType, string(Succeeded)).time(cmp.Or(e.ScriptDone, e.Time))
	} else {
		ready := cmp.Or(e.SortDone, start)
		b = b.int(reduceFinishedRecord).text(task, attempt, phase.taskType, string(Succeeded)).time(ready).time(ready)
	}
	b = append(b.time(e.Time).text(host).int(noPort).text(defaultRack, e.Status), w.counters...).noSamples()
	b = b.int(taskFinished, taskFinishedRecord).text(task, phase.taskType).time(e.Time).text(string(Succeeded))
	w.out.buffer = append(b, w.counters...).int(present).text(attempt)
	if phase.tasks[e.Attempt.Task.Number] != Succeeded {
		phase.tasks[e.Attempt.Task.Number] = Succeeded
		phase.done++
	}
}

func (w *jhistWriter) attemptLost(phase *phaseRecord, e event.AttemptEnded, host string) {
	task, attempt, eventType := e.Attempt.Task.String(), e.Attempt.String(), attemptKilled
	if e.State == event.Failed {
		eventType = attemptFailed
	}
	b := avro(w.out.buffer).int(eventType+phase.offset, attemptUnsuccessfulRecord).text(task, phase.taskType, attempt).
		time(e.Time).text(host).int(noPort).text(defaultRack, string(e.State), failureText(e.Failure)).int(present)
	b = append(b, w.counters...).noSamples()
	if e.State == event.Failed && e.Final && phase.tasks[e.Attempt.Task.Number] == Unfinished {
		phase.tasks[e.Attempt.Task.Number] = Failed
		phase.failed++
		b = b.int(taskFailed, taskFailedRecord).text(task, phase.taskType).time(e.Time).text(failureText(e.Failure)).
			int(present).text(attempt, string(Failed)).int(absent)
	}
	w.out.buffer = b
}

// appendEnd appends the job's last events. It leaves w as it is.
func (w *jhistWriter) appendEnd(b avro, e event.Ended) []byte {
	b, killedMaps := w.appendUnfinished(b, id.Map, e.Time)
	b, killedReduces := w.appendUnfinished(b, id.Reduce, e.Time)
	if e.State != event.Succeeded {
		eventType := jobFailed
		if e.State == event.Killed {
			eventType = jobKilled
		}
		return b.int(eventType, jobUnsuccessfulRecord).text(string(w.job)).time(e.Time).int(w.maps.done, w.reduces.done).
			text(string(e.State)).int(present).text(failureText(e.Failure)).
			int(w.maps.failed, w.reduces.failed, killedMaps, killedReduces)
	}
	b = b.int(jobFinished, jobFinishedRecord).text(string(w.job)).time(e.Time).
		int(w.maps.done, w.reduces.done, w.maps.failed, w.reduces.failed)
	// Hadoop's viewer adds each total to the other two sets, so all three must hide the same counters.
	hidden := hiddenFromHadoop(e.Counters)
	b = newCounterLayout(e.Counters, hidden).append(b.text("TOTAL_COUNTERS"), e.Counters)
	b = newCounterLayout(e.MapCounters, hidden).append(b.text("MAP_COUNTERS"), e.MapCounters)
	b = newCounterLayout(e.ReduceCounters, hidden).append(b.text("REDUCE_COUNTERS"), e.ReduceCounters)
	return b.int(killedMaps, killedReduces)
}

// appendUnfinished ends as killed the tasks that the job's end cut off. Hadoop's viewer needs an end for every task.
func (w *jhistWriter) appendUnfinished(b avro, which id.Phase, now time.Time) (_ avro, killed int) {
	phase := w.phase(id.Task{Phase: which})
	for _, number := range slices.Sorted(maps.Keys(phase.tasks)) {
		if phase.tasks[number] == Unfinished {
			killed++
			b = b.int(taskFailed, taskFailedRecord).text(id.Task{Job: w.job, Phase: which, Number: number}.String(), phase.taskType).
				time(now).text("").int(absent).text(string(Killed)).int(absent)
		}
	}
	return b, killed
}

func failureText(failure *event.Failure) string {
	if failure == nil {
		return ""
	}
	return failure.Text()
}
