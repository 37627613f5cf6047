package history

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"kozo/internal/event"
	"kozo/internal/id"
)

// Recorder is the event.Printer that writes a job's history. It buffers, flushes at each Progress event, at news
// of a cluster's workers and at the end, and never syncs.
// A file that cannot be written is given up, and Close says why.
// Like any printer it takes one call at a time.
type Recorder struct {
	dir         string
	jhist       jhistWriter
	side        sideWriter
	settingsErr error
	workers     map[string]*Worker
	onCluster   bool
	running     map[id.Attempt]*runningAttempt
	ended       bool
}

type runningAttempt struct {
	event.AttemptStarted
	// shown says that the side file has a line for the attempt. One that ends between two flushes needs only its last.
	shown bool
}

// NewRecorder returns a recorder that will write into dir, which must exist, from the Submitted event on.
func NewRecorder(dir string) *Recorder {
	return &Recorder{dir: dir, workers: map[string]*Worker{}, running: map[id.Attempt]*runningAttempt{}}
}

// Print implements event.Printer.
func (r *Recorder) Print(e event.Event) {
	switch e := e.(type) {
	case event.Submitted:
		base := filepath.Join(r.dir, string(e.Job))
		r.side.submitted(base+sideSuffix, e)
		r.jhist.submitted(base+jhistSuffix, "file:"+base+settingsSuffix, e)
		r.settingsErr = os.WriteFile(base+settingsSuffix, settingsXML(e.Properties), 0o600)
	case event.Planned:
		r.jhist.planned(e)
		r.side.planned(e)
	case event.Launched, event.Waiting, event.WorkerJoined, event.WorkerLost, event.WorkerAvoided:
		if r.workerNews(e); r.onCluster {
			r.flush() // While a job has no worker, no Progress need come.
		}
	case event.AttemptStarted:
		if worker := r.worker(e.Worker); worker.Avoided != nil { // It is back in use, since no better one is left.
			worker.Avoided = nil
			r.side.add(sideLine{Worker: worker})
		}
		r.running[e.Attempt] = &runningAttempt{AttemptStarted: e}
		r.jhist.attemptStarted(e, r.worker(e.Worker))
	case event.AttemptEnded:
		r.attemptEnded(e)
	case event.HostLoad:
		r.side.hostLoad(e)
	case event.Notice:
		r.side.notice(e)
	case event.Progress:
		r.side.progressed(e)
		r.flush()
	case event.Ended:
		for attempt := range r.running {
			r.attemptEnded(event.AttemptEnded{Time: e.Time, Attempt: attempt, State: event.Killed})
		}
		r.jhist.out.buffer = r.jhist.appendEnd(r.jhist.out.buffer, e)
		r.side.ended(e, r.jhist.maps.done, r.jhist.reduces.done)
		r.ended = true
		r.flush()
	}
}

func (r *Recorder) workerNews(e event.Event) {
	switch e := e.(type) {
	case event.Launched:
		if r.onCluster = e.Engine != ""; r.onCluster {
			r.side.add(sideLine{Cluster: &Cluster{e.Engine, e.Workers, millis(e.Time)}})
		}
	case event.Waiting:
		r.side.waiting(e)
	case event.WorkerJoined:
		*r.worker(e.Name) = Worker{Name: e.Name, Host: e.Host, Slots: e.Slots, Memory: e.Memory, Joined: millis(e.Time)}
		r.side.add(sideLine{Worker: r.worker(e.Name)})
	case event.WorkerLost:
		r.worker(e.Name).Lost = newIncident(e.Time, e.Reason)
		r.side.add(sideLine{Worker: r.worker(e.Name)})
	case event.WorkerAvoided:
		r.worker(e.Name).Avoided = newIncident(e.Time, e.Reason)
		r.side.add(sideLine{Worker: r.worker(e.Name)})
	}
}

func (r *Recorder) worker(name string) *Worker {
	if r.workers[name] == nil {
		r.workers[name] = &Worker{Name: name}
	}
	return r.workers[name]
}

func (r *Recorder) attemptEnded(e event.AttemptEnded) {
	started, ok := r.running[e.Attempt]
	if !ok {
		return // Hadoop's reader fails on an end that has no start.
	}
	delete(r.running, e.Attempt)
	e = r.side.attemptEnded(started.AttemptStarted, e)
	r.jhist.attemptEnded(e, started.Time, r.worker(started.Worker))
}

// flush writes the .jhist first, so that a reader of the side file finds there every attempt that it names.
func (r *Recorder) flush() {
	r.jhist.out.flush()
	for _, attempt := range r.running {
		if !attempt.shown {
			attempt.shown = true
			r.side.attemptRunning(attempt.AttemptStarted)
		}
	}
	r.side.flush(len(r.running))
}

// Close finishes the files, and reports what could not be written. That is no reason to fail the job.
func (r *Recorder) Close() error {
	if !r.ended {
		r.flush()
	}
	if err := errors.Join(r.jhist.out.close(), r.side.out.close(), r.settingsErr); err != nil {
		return fmt.Errorf("write the job's history: %w", err)
	}
	return nil
}

// WriteFinished copies the .jhist to w as it will be once the job has ended as end says. It records nothing, so the
// copy can go into the output before a commit that may still fail. If Ended has been printed, end is not used.
func (r *Recorder) WriteFinished(w io.Writer, end event.Ended) error {
	r.jhist.out.flush()
	if err := r.jhist.out.err; err != nil {
		return fmt.Errorf("copy the job's history: %w", err)
	}
	file, err := os.Open(filepath.Join(r.dir, string(r.jhist.job)+jhistSuffix))
	if err != nil {
		return fmt.Errorf("copy the job's history: %w", err)
	}
	defer file.Close()
	if _, err = io.Copy(w, file); err == nil && !r.ended {
		_, err = w.Write(r.jhist.appendEnd(nil, end))
	}
	if err != nil {
		return fmt.Errorf("copy the job's history: %w", err)
	}
	return nil
}

// OutputName is the name that Hadoop 0.20 would give the history in the output's _logs/history.
func (r *Recorder) OutputName() string {
	job := r.side.identity
	return fmt.Sprintf("localhost_%d_%s_%s_%s", job.Submit, job.ID, namePart(job.User), namePart(job.Name))
}

// namePart encodes the first 50 characters of text, or as many as keep a file name within 255 bytes.
func namePart(text string) string {
	var part strings.Builder
	for i, char := range []rune(text) {
		encoded := url.QueryEscape(string(char))
		if i == 50 || part.Len()+len(encoded) > 100 {
			break
		}
		part.WriteString(encoded)
	}
	return part.String()
}
