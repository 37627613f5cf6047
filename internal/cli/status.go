package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"kozo/internal/event"
	"kozo/internal/history"
	"kozo/internal/printable"
	"kozo/internal/show"
)

func statusCommand() *cobra.Command {
	var asJSON bool
	var pick string
	cmd := &cobra.Command{
		Use:               "status [JOB]",
		Short:             "Show a job's progress, workers, failure and counters",
		Long:              jobHelp,
		Args:              cobra.MaximumNArgs(1),
		Example:           "  kozo status\n  kozo status job_1798883545408_0019 --json",
		ValidArgsFunction: completeJob,
		RunE: func(cmd *cobra.Command, args []string) error {
			jobs, findErr := pickJobs(cmd.Context(), strings.Join(args, ""), pick)
			out := printable.NewWriter(cmd.OutOrStdout())
			for i, job := range jobs {
				if asJSON {
					if err := printJSON(out, newStatusJSON(job)); err != nil {
						return err
					}
					continue
				}
				if i > 0 {
					fmt.Fprintln(out)
				}
				printStatus(out, job)
			}
			return errors.Join(findErr, out.Flush())
		},
	}
	addJSONFlag(cmd, &asJSON)
	addPickFlag(cmd, &pick)
	return cmd
}

type statusJSON struct {
	history.Summary
	Attempts map[history.Kind]history.Tally `json:"attempts"`
	Hosts    []string                       `json:"hosts"`
	Cluster  *history.Cluster               `json:"cluster,omitempty"`
	Waiting  string                         `json:"waiting,omitempty"`
	Workers  []workerStatus                 `json:"workers"`
	Running  []attemptJSON                  `json:"running"`
	Failure  *event.Failure                 `json:"failure"`
	Notices  []history.Notice               `json:"notices"`
	Counters history.CounterMap             `json:"counters"`
	History  string                         `json:"history"`
	Stops    []history.Stop                 `json:"stops"`
}

type attemptJSON struct {
	ID          string         `json:"id"`
	State       history.State  `json:"state"`
	Start       history.Millis `json:"start_ms,omitempty"`
	Finish      history.Millis `json:"finish_ms,omitempty"`
	Host        string         `json:"host,omitempty"`
	Speculative bool           `json:"speculative,omitempty"`
	*history.AttemptFacts
}

func newAttemptJSON(job *history.Job, a *history.Attempt) attemptJSON {
	return attemptJSON{a.ID, job.StateOf(a), a.Start, a.Finish, a.Host, a.Speculative, a.Facts}
}

// newStatusJSON gives empty lists rather than nulls, so that a reader can loop over any of them.
func newStatusJSON(job *history.Job) statusJSON {
	status := statusJSON{
		Summary:  job.Summary(),
		Attempts: job.Tallies(),
		Hosts:    append([]string{}, job.Hosts()...),
		Workers:  workersOf(job), Running: []attemptJSON{}, Notices: []history.Notice{},
		Failure: job.Failure(), Counters: history.NewCounterMap(job.Totals().Set()),
		History: job.Path, Stops: append([]history.Stop{}, job.Stops...),
	}
	if job.Run != nil {
		status.Cluster, status.Waiting, status.Notices = job.Run.Cluster, job.Run.Waiting(), append(status.Notices, job.Run.Notices...)
	}
	for _, attempt := range runningAttempts(job) {
		status.Running = append(status.Running, newAttemptJSON(job, attempt))
	}
	return status
}

func runningAttempts(job *history.Job) []*history.Attempt {
	var running []*history.Attempt
	for attempt := range job.Attempts(history.Map, history.Reduce) {
		if job.StateOf(attempt) == history.Running {
			running = append(running, attempt)
		}
	}
	return running
}

func printStatus(w io.Writer, job *history.Job) {
	summary := job.Summary()
	fmt.Fprintf(w, "%s  %s\n", printable.Line(string(job.ID)), job.State)
	row := func(label, value string) {
		if value != "" {
			fmt.Fprintf(w, "  %-9s%s\n", label+":", printable.Line(value))
		}
	}
	row("name", job.Name)
	row("user", job.User)
	if job.Run == nil { // kozo writes "default", for Hadoop's reader.
		row("queue", job.Queue)
	}
	row("output", summary.Output)
	if job.Run != nil && job.Launch > 0 {
		row("input", show.Count(job.Run.Plan.Files, "file")+", "+show.Bytes(job.Run.Plan.InputBytes))
	}
	if job.Submit > 0 {
		row("started", job.Submit.Time().Format(time.DateTime))
	}
	if elapsed := summary.Elapsed(time.Now()); elapsed > 0 {
		row("time", show.Duration(elapsed))
	}
	if run := job.Run; run != nil && run.Cluster != nil {
		row("cluster", fmt.Sprintf("%s, %d of %s", run.Cluster.Engine, run.Present(), show.Count(run.Cluster.Workers, "worker")))
		row("waiting", run.Waiting())
	}
	if job.Launch > 0 {
		row("maps", describePhase(summary.MapsDone, summary.Maps, summary.Map, job.Tally(history.Map)))
		row("reduces", describePhase(summary.ReducesDone, summary.Reduces, summary.Reduce, job.Tally(history.Reduce)))
	}
	row("status", summary.Status)
	row("history", job.Path)
	for _, stop := range job.Stops {
		row("warning", stop.String())
	}
	printWorkers(w, job)
	printRunning(w, job)
	if failure := job.Failure(); failure != nil {
		fmt.Fprintf(w, "\n%s\n", failure.Text())
	}
	printNotices(w, job, "\n")
	printCounterTable(w, job.Totals())
}

func describePhase(done, total int, share float64, attempts history.Tally) string {
	if total == 0 {
		return "none"
	}
	text := fmt.Sprintf("%d of %d done (%d%%)", done, total, int(100*share))
	if attempts.Failed+attempts.Killed > 0 {
		text += fmt.Sprintf("; attempts: %d failed, %d killed", attempts.Failed, attempts.Killed)
	}
	return text
}

func printRunning(w io.Writer, job *history.Job) {
	table := newTable(w)
	for i, attempt := range runningAttempts(job) {
		if i == 0 {
			fmt.Fprintln(table, "\nRUNNING\tTIME\tWORKER\tHOST\tINPUT")
		}
		facts := cmp.Or(attempt.Facts, &history.AttemptFacts{})
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", attempt.ID, show.Duration(max(0, time.Since(attempt.Start.Time()))),
			printable.Line(facts.Worker), printable.Line(attempt.Host), printable.Line(facts.Input))
	}
	_ = table.Flush() // w keeps the error.
}

// printNotices prints lead before the notices, if there are any.
func printNotices(w io.Writer, job *history.Job, lead string) {
	if job.Run == nil || len(job.Run.Notices) == 0 {
		return
	}
	fmt.Fprint(w, lead)
	for _, notice := range job.Run.Notices {
		label := "note"
		if notice.Warning {
			label = "warning"
		}
		fmt.Fprintf(w, "%s: %s\n", label, notice.Text)
	}
	if job.Run.NoticesDropped > 0 {
		fmt.Fprintf(w, "%d more notices were not kept\n", job.Run.NoticesDropped)
	}
}

func printCounterTable(w io.Writer, counters history.Counters) {
	table := newTable(w)
	for _, group := range counters.Groups() {
		fmt.Fprintf(table, "\n%s\n", printable.Line(strings.TrimSpace(group.Label)))
		for _, count := range group.Counters {
			fmt.Fprintf(table, "  %s\t%s\n", printable.Line(strings.TrimSpace(count.Label)), show.Number(count.Value))
		}
	}
	_ = table.Flush() // w keeps the error.
}
