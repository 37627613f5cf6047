package history

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math/bits"
	"time"

	"kozo/internal/event"
	"kozo/internal/show"
)

// What users' scripts can add to a history is bounded, however long the job runs.
const (
	maxStatusBytes = 256
	maxReasonBytes = 1 << 10
	maxTailBytes   = 4 << 10
	// maxDetailBytes is the room for stderr tails and explanations: once for failed attempts, and once for the rest.
	maxDetailBytes = 4 << 20
	maxNotices     = 1000
	maxNoticeBytes = 4 << 10
)

type sideWriter struct {
	out        appender
	identity   Identity
	progress   Progress
	progressAt int64

	loads                      map[string]*workerLoad
	notices, waits             int
	failedDetail, normalDetail int
}

// workerLoad is a worker's latest load, and how many it has reported.
type workerLoad struct {
	HostLoad
	reports uint
}

// written is true of reports 1, 2, 4, 8 and so on. Each covers all that came before, so the file need not have them all.
func (l *workerLoad) written() bool { return bits.OnesCount(l.reports) == 1 }

func (w *sideWriter) submitted(path string, e event.Submitted) {
	w.identity = Identity{ID: e.Job, Name: e.Name, User: e.User, Output: e.Output, Submit: millis(e.Time)}
	w.progress = Progress{State: Running, Updated: millis(e.Time)}
	w.loads = map[string]*workerLoad{}
	w.out.create(path)
	w.add(sideHeader{sideFormat, sideVersion, w.identity})
	w.progressAt = int64(len(w.out.buffer))
	w.out.buffer = append(w.out.buffer, w.progressLine()...)
	w.out.flush()
}

func (w *sideWriter) planned(e event.Planned) {
	w.progress.Launch, w.progress.Maps, w.progress.Reduces = millis(e.Time), e.Maps, e.Reduces
	w.add(sideLine{Plan: &Plan{e.Files, e.InputBytes}})
}

func (w *sideWriter) waiting(e event.Waiting) {
	if w.waits++; w.waits <= maxNotices {
		w.add(sideLine{Wait: newIncident(e.Time, e.Reason)})
	}
}

func newIncident(at time.Time, reason string) *Incident {
	return &Incident{millis(at), show.Head(reason, maxReasonBytes)}
}

func (w *sideWriter) attemptRunning(e event.AttemptStarted) {
	w.add(sideLine{Attempt: &sideAttempt{e.Attempt.String(), AttemptFacts{Worker: e.Worker, Slot: e.Slot, Input: e.Input}}})
}

// attemptEnded records e, and returns it as cut to the limits.
func (w *sideWriter) attemptEnded(started event.AttemptStarted, e event.AttemptEnded) event.AttemptEnded {
	e.Status, e.StderrTail = show.Head(e.Status, maxStatusBytes), show.Tail(e.StderrTail, maxTailBytes)
	e.Reason = show.Head(e.Reason, maxReasonBytes)
	used := &w.normalDetail
	if e.Failure != nil {
		used = &w.failedDetail
		*used += len(e.Failure.Text())
	}
	if *used += len(e.StderrTail); *used > maxDetailBytes {
		e.StderrTail = ""
		if e.Failure != nil {
			e.Failure = &event.Failure{Summary: e.Failure.Summary}
		}
	}
	w.add(sideLine{Attempt: &sideAttempt{e.Attempt.String(), AttemptFacts{
		Worker: started.Worker, Slot: started.Slot, Input: started.Input,
		ScriptCPU: e.ScriptCPU, ScriptPeakMemory: e.ScriptPeakMemory, InputStall: e.InputStall,
		DistinctKeys: e.DistinctKeys, HeavyKeys: e.HeavyKeys,
		StderrTail: e.StderrTail, Failure: e.Failure,
	}}})
	w.progress.Status = cmp.Or(e.Status, w.progress.Status)
	return e
}

func (w *sideWriter) hostLoad(e event.HostLoad) {
	load := cmp.Or(w.loads[e.Worker], &workerLoad{})
	w.loads[e.Worker] = load
	load.HostLoad = HostLoad{e.Worker, millis(e.Time), share(e.Busy), share(e.IOWait), e.SwappedBytes}
	if load.reports++; load.written() {
		w.add(sideLine{Load: &load.HostLoad})
	}
}

func (w *sideWriter) notice(e event.Notice) {
	if w.notices++; w.notices <= maxNotices {
		w.add(sideLine{Notice: &Notice{millis(e.Time), e.Warning, show.Head(e.Text, maxNoticeBytes)}})
	}
}

func (w *sideWriter) progressed(e event.Progress) {
	p := &w.progress
	p.Updated, p.Map, p.Reduce, p.BytesRead = millis(e.Time), share(e.Map), share(e.Reduce), e.InputBytes
	p.MapsDone, p.ReducesDone = e.MapsDone, e.ReducesDone
	p.Status = cmp.Or(show.Head(e.Status, maxStatusBytes), p.Status)
}

func (w *sideWriter) ended(e event.Ended, mapsDone, reducesDone int) {
	p := &w.progress
	p.MapsDone, p.ReducesDone = mapsDone, reducesDone
	p.State, p.Updated, p.Finish = State(e.State), millis(e.Time), millis(e.Time)
	end := sideEnd{Failure: e.Failure, NoticesDropped: max(0, w.notices-maxNotices)}
	if e.State == event.Succeeded {
		p.Map, p.Reduce = 1, 1
	} else {
		end.Counters = NewCounterMap(e.Counters)
		end.MapCounters, end.ReduceCounters = NewCounterMap(e.MapCounters), NewCounterMap(e.ReduceCounters)
	}
	for _, load := range w.loads {
		if !load.written() {
			w.add(sideLine{Load: &load.HostLoad})
		}
	}
	w.add(sideLine{End: &end})
}

// flush rewrites the progress even if appending has failed: that needs no new space, so a full disk still learns
// how the job ended.
func (w *sideWriter) flush(active int) {
	w.out.flush()
	w.progress.Active = active
	if w.out.file != nil {
		_, err := w.out.file.WriteAt(w.progressLine(), w.progressAt)
		w.out.err = cmp.Or(w.out.err, err)
	}
}

func (w *sideWriter) add(line any) {
	w.out.buffer = append(append(w.out.buffer, w.marshal(line)...), '\n')
	w.out.flushIfLarge()
}

// progressLine always fits its width, even if every byte of the status needs a six-byte escape.
func (w *sideWriter) progressLine() []byte {
	line := bytes.Repeat([]byte{' '}, progressWidth)
	copy(line, w.marshal(w.progress))
	line[progressWidth-1] = '\n'
	return line
}

func (w *sideWriter) marshal(value any) []byte {
	encoded, err := json.Marshal(value)
	w.out.err = cmp.Or(w.out.err, err)
	return encoded
}

// share keeps a value within 0 and 1. It also turns NaN, which JSON cannot hold, into 0.
func share(value float64) float64 {
	if value > 0 {
		return min(value, 1)
	}
	return 0
}
