package hadoopcli

import (
	"fmt"
	"strings"
	"time"

	"kozo/internal/counter"
	"kozo/internal/event"
	"kozo/internal/id"
	"kozo/internal/printable"
	"kozo/internal/progress"
	"kozo/internal/web"
)

// jobLog prints a job's events as the log of Hadoop's client, whose lines mrjob and luigi parse.
type jobLog struct {
	output string
	job    id.Job
	plan   event.Planned

	tracker web.Tracker
	roster  progress.Roster

	percentages string
	printedAt   time.Time
}

// Print implements event.Printer.
func (l *jobLog) Print(e event.Event) {
	if notice, ok := l.roster.Tell(e); ok {
		e = notice
	}
	switch e := e.(type) {
	case event.Submitted:
		l.job = e.Job
	case event.Planned:
		l.plan = e
		logLine("INFO", "mapred.FileInputFormat", fmt.Sprintf("Total input files to process : %d", e.Files))
		logLine("INFO", "mapreduce.JobSubmitter", fmt.Sprintf("number of splits:%d", e.Maps))
		logLine("INFO", "impl.YarnClientImpl", "Submitted application "+l.job.Application())
		if url, err := l.tracker.Track(l.job); err != nil {
			logLine("INFO", "kozo.Job", err.Error())
		} else if url != "" {
			logLine("INFO", "mapreduce.Job", "The url to track the job: "+url)
		}
		logLine("INFO", "mapreduce.Job", "Running job: "+string(l.job))
		logLine("INFO", "streaming.StreamJob", "To kill this job, run: hadoop job -kill "+string(l.job))
		l.progress(event.Progress{Time: e.Time})
	case event.Progress:
		l.progress(e)
	case event.Notice:
		level := "INFO"
		if e.Warning {
			level = "WARN"
		}
		logLine(level, "kozo.Job", e.Text)
	case event.Ended:
		l.end(e)
	}
}

// progress prints a change at most once a second, and the end of each phase at once.
func (l *jobLog) progress(e event.Progress) {
	percentages := fmt.Sprintf(" map %d%% reduce %d%%", int(100*e.Map), int(100*e.Reduce))
	milestone := e.Map == 1 && (e.Reduce == 1 || !strings.HasPrefix(l.percentages, " map 100%"))
	if percentages != l.percentages && (milestone || e.Time.Sub(l.printedAt) >= time.Second) {
		l.percentages, l.printedAt = percentages, e.Time
		logLine("INFO", "mapreduce.Job", percentages)
	}
}

func (l *jobLog) end(e event.Ended) {
	if e.Failure == nil {
		logLine("INFO", "mapreduce.Job", fmt.Sprintf("Job %s completed successfully", l.job))
		logLine("INFO", "mapreduce.Job", countersText(e.Counters.Groups()))
		logLine("INFO", "streaming.StreamJob", "Output directory: "+l.output)
		return
	}
	// Clients take the lines after a Task Id record for the error, and find none without one.
	outcome := fmt.Sprintf("Job %s failed with state %s due to: ", l.job, e.State)
	if attempt, err := id.ParseAttempt(e.Failure.Attempt); err != nil { // No attempt is to blame.
		logLine("INFO", "mapreduce.Job", outcome+e.Failure.Text())
	} else {
		logLine("INFO", "mapreduce.Job", fmt.Sprintf("Task Id : %s, Status : FAILED\nError: %s", attempt, e.Failure.Text()))
		logLine("INFO", "mapreduce.Job", outcome+"Task failed "+attempt.Task.String())
	}
	logLine("INFO", "mapreduce.Job", countersText(e.Counters.Groups()))
}

// countersText is the block of counters that ends a job's log and its status.
func countersText(groups []counter.Group) string {
	var text strings.Builder
	total := 0
	for _, group := range groups {
		total += len(group.Counters)
		fmt.Fprintf(&text, "\n\t%s", printable.Line(group.Label))
		for _, c := range group.Counters {
			fmt.Fprintf(&text, "\n\t\t%s=%d", printable.Line(c.Label), c.Value)
		}
	}
	return fmt.Sprintf("Counters: %d%s", total, &text)
}
