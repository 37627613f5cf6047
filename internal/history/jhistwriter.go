package history

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"kozo/internal/counter"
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
)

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
	// tasks holds each task that has started.
	tasks        map[int]taskRecord
	done, failed int
	layout       counterLayout
}

// taskRecord is a task's state and, once it has succeeded, the attempt that did and where.
type taskRecord struct {
	state  State
	try    int
	worker *Worker
}

func (w *jhistWriter) phase(task id.Task) *phaseRecord {
	if task.Phase == id.Map {
		return &w.maps
	}
	return &w.reduces
}

func (w *jhistWriter) submitted(path, confPath string, e event.Submitted) {
	w.job = e.Job
	w.maps = phaseRecord{taskType: "MAP", tasks: map[int]taskRecord{}}
	w.reduces = phaseRecord{taskType: "REDUCE", offset: reduceOffset, tasks: map[int]taskRecord{}}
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

func (w *jhistWriter) attemptStarted(e event.AttemptStarted, worker *Worker) {
	phase, task := w.phase(e.Attempt.Task), e.Attempt.Task.String()
	switch before := phase.tasks[e.Attempt.Task.Number]; before.state {
	case "":
		w.out.buffer = avro(w.out.buffer).int(taskStarted, taskStartedRecord).text(task, phase.taskType).time(e.Time).text("")
	case Succeeded:
		w.outputLost(phase, e, before)
	}
	phase.tasks[e.Attempt.Task.Number] = taskRecord{state: Unfinished}
	w.containers++
	// On YARN, container 1 is the application master's.
	container := fmt.Sprintf("container_%s_01_%06d", strings.TrimPrefix(string(w.job), "job_"), w.containers+1)
	w.out.buffer = avro(w.out.buffer).int(attemptStarted+phase.offset, attemptStartedRecord).text(task, phase.taskType, e.Attempt.String()).
		time(e.Time).text(worker.Host).int(noPort, noPort).text(container).textIf(e.Local, NodeLocal).textIf(e.Speculative, speculative)
}

// outputLost ends a second time, as killed, the attempt that had succeeded at a task that is starting again. That
// waits until now because, as in Hadoop, a map whose lost output no reduce needs any more stays a success.
func (w *jhistWriter) outputLost(phase *phaseRecord, again event.AttemptStarted, before taskRecord) {
	e := event.AttemptEnded{
		Time: again.Time, Attempt: id.Attempt{Task: again.Attempt.Task, Try: before.try}, State: event.Killed,
		Reason: "its output could not be fetched from " + before.worker.Name,
	}
	if loss := before.worker.Lost; loss != nil {
		e.Time, e.Reason = loss.Time.Time(), fmt.Sprintf("its output was lost with %s: %s", before.worker.Name, loss.Reason)
	}
	phase.done--
	w.attemptUnsuccessful(phase, e, before.worker.Host)
}

func (w *jhistWriter) attemptEnded(e event.AttemptEnded, start time.Time, worker *Worker) {
	if phase := w.phase(e.Attempt.Task); e.State == event.Succeeded {
		w.attemptSucceeded(phase, e, start, worker)
	} else {
		w.attemptUnsuccessful(phase, e, worker.Host)
	}
	w.out.flushIfLarge()
}

// encode returns an attempt's counters, in a buffer that the next call reuses.
func (w *jhistWriter) encode(phase *phaseRecord, counters counter.Set) avro {
	if w.counters = w.counters[:0].text("COUNTERS"); len(counters) == 0 {
		return w.counters.int(0, 0) // No groups and no more; the phase keeps its layout.
	}
	if !phase.layout.fits(counters) {
		phase.layout = newCounterLayout(counters, hiddenFromHadoop(counters))
	}
	w.counters = phase.layout.append(w.counters, counters)
	return w.counters
}

func (w *jhistWriter) attemptSucceeded(phase *phaseRecord, e event.AttemptEnded, start time.Time, worker *Worker) {
	task, attempt, counters := e.Attempt.Task.String(), e.Attempt.String(), w.encode(phase, e.Counters)
	b := avro(w.out.buffer).int(attemptFinished + phase.offset)
	if phase == &w.maps {
		b = b.int(mapFinishedRecord).text(task, attempt, phase.taskType, string(Succeeded)).time(cmp.Or(e.ScriptDone, e.Time))
	} else {
		shuffled := cmp.Or(e.ShuffleDone, e.SortDone, start)
		b = b.int(reduceFinishedRecord).text(task, attempt, phase.taskType, string(Succeeded)).time(shuffled).time(cmp.Or(e.SortDone, shuffled))
	}
	b = append(b.time(e.Time).text(worker.Host).int(noPort).text(defaultRack, e.Status), counters...).noSamples()
	b = b.int(taskFinished, taskFinishedRecord).text(task, phase.taskType).time(e.Time).text(string(Succeeded))
	w.out.buffer = append(b, counters...).int(present).text(attempt)
	if phase.tasks[e.Attempt.Task.Number].state != Succeeded {
		phase.done++
	}
	phase.tasks[e.Attempt.Task.Number] = taskRecord{Succeeded, e.Attempt.Try, worker}
}

func (w *jhistWriter) attemptUnsuccessful(phase *phaseRecord, e event.AttemptEnded, host string) {
	task, attempt, eventType := e.Attempt.Task.String(), e.Attempt.String(), attemptKilled
	if e.State == event.Failed {
		eventType = attemptFailed
	}
	b := avro(w.out.buffer).int(eventType+phase.offset, attemptUnsuccessfulRecord).text(task, phase.taskType, attempt).
		time(e.Time).text(host).int(noPort).text(defaultRack, string(e.State), cmp.Or(failureText(e.Failure), e.Reason)).int(present)
	b = append(b, w.encode(phase, e.Counters)...).noSamples()
	if e.State == event.Failed && e.Final && phase.tasks[e.Attempt.Task.Number].state == Unfinished {
		phase.tasks[e.Attempt.Task.Number] = taskRecord{state: Failed}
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
		if phase.tasks[number].state == Unfinished {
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
