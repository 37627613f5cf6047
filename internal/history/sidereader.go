package history

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
)

// readSummary reads a side file's first two lines, and returns their length.
func readSummary(file io.ReaderAt) (summary Summary, length int64, err error) {
	// The second line is rewritten in place, so a read can catch it half done.
	for range 3 {
		if summary, length, err = parseSummary(io.NewSectionReader(file, 0, maxRecordBytes)); err == nil {
			break
		}
	}
	return summary, length, err
}

func parseSummary(r io.Reader) (Summary, int64, error) {
	lines := bufio.NewReader(r)
	first, err := lines.ReadBytes('\n')
	if err != nil {
		return Summary{}, 0, shortIfEOF(err)
	}
	var header sideHeader
	if err := json.Unmarshal(first, &header); err != nil || header.Format != sideFormat {
		return Summary{}, 0, errors.New("it is not one of kozo's side files")
	}
	if header.Version != sideVersion {
		return Summary{}, 0, fmt.Errorf("it has version %d, and this kozo reads version %d", header.Version, sideVersion)
	}
	second, err := lines.ReadBytes('\n')
	if err != nil {
		return Summary{}, 0, shortIfEOF(err)
	}
	summary := Summary{Identity: header.Identity}
	err = json.Unmarshal(second, &summary.Progress)
	return summary, int64(len(first) + len(second)), err
}

func shortIfEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return errShort
	}
	return err
}

func addSideFile(job *Job, path string, open Opener) {
	file, err := open(path)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			job.Stops = append(job.Stops, Stop{File: sideFile, Reason: err.Error()})
		}
		return
	}
	defer file.Close()
	if stop := readSide(job, file); stop != nil {
		job.Stops = append(job.Stops, *stop)
	}
}

// readSide adds a side file's facts to a job, and returns nil if it came to the end of the file.
func readSide(job *Job, file io.ReaderAt) *Stop {
	summary, length, err := readSummary(file)
	if err != nil {
		return &Stop{File: sideFile, Reason: err.Error()}
	}
	job.Run = &Run{Summary: summary, Loads: map[string]HostLoad{}}
	if !job.State.Ended() && summary.State.Ended() {
		job.State, job.Finish = summary.State, summary.Finish
	}
	job.Run.State, job.Run.Finish = job.State, job.Finish
	facts := sideFacts{job, make(map[string]*Attempt, len(job.Tasks)), map[string]int{}}
	for attempt := range job.Attempts(Map, Reduce) {
		facts.attempts[attempt.ID] = attempt
	}
	defer facts.markLosses()
	in := &window{source: io.NewSectionReader(file, length, 1<<62), offset: length}
	for count := 2; ; count++ {
		text, err := in.line()
		if errors.Is(err, io.EOF) {
			return in.stop(sideFile, count, nil)
		}
		var line sideLine
		if err == nil {
			err = json.Unmarshal(text, &line)
		}
		if err != nil {
			return in.stop(sideFile, count, err)
		}
		facts.add(line)
		in.advance(len(text))
	}
}

// sideFacts adds a side file's lines to a job.
type sideFacts struct {
	job      *Job
	attempts map[string]*Attempt
	// workers has each one's place in the job's list.
	workers map[string]int
}

// markLosses finds the attempts that ended with their worker. A coordinator tells of them just before it.
func (f sideFacts) markLosses() {
	const justBefore = 100
	for attempt := range f.job.Attempts(Map, Reduce) {
		if attempt.State != Killed || attempt.Facts == nil {
			continue
		}
		if at, ok := f.workers[attempt.Facts.Worker]; ok {
			loss := f.job.Run.Workers[at].Lost
			attempt.WentWithWorker = loss != nil && attempt.Finish >= loss.Time-justBefore
		}
	}
}

func (f sideFacts) add(line sideLine) {
	job, run := f.job, f.job.Run
	switch {
	case line.Attempt != nil:
		if attempt := f.attempts[line.Attempt.ID]; attempt != nil {
			attempt.Facts = &line.Attempt.AttemptFacts
		}
	case line.Plan != nil:
		run.Plan = *line.Plan
	case line.Cluster != nil:
		run.Cluster = line.Cluster
	case line.Wait != nil:
		run.Waits = append(run.Waits, *line.Wait)
	case line.Worker != nil:
		if at, known := f.workers[line.Worker.Name]; known {
			run.Workers[at] = *line.Worker
		} else {
			f.workers[line.Worker.Name], run.Workers = len(run.Workers), append(run.Workers, *line.Worker)
		}
	case line.Load != nil:
		run.Loads[line.Load.Worker] = *line.Load
	case line.Notice != nil:
		run.Notices = append(run.Notices, *line.Notice)
	case line.End != nil:
		run.Failure, run.NoticesDropped = line.End.Failure, line.End.NoticesDropped
		job.Error = cmp.Or(job.Error, failureText(run.Failure))
		if job.Counters.Len() == 0 {
			job.Counters = line.End.Counters.counters()
			job.MapCounters, job.ReduceCounters = line.End.MapCounters.counters(), line.End.ReduceCounters.counters()
		}
	}
}
