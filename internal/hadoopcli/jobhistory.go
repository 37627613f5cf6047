package hadoopcli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"kozo/internal/conf"
	"kozo/internal/history"
	"kozo/internal/home"
	"kozo/internal/locate"
	"kozo/internal/printable"
	"kozo/internal/store/resolve"
)

// jobHistory is -history [all] NAME [-outfile FILE] [-format human|json].
func jobHistory(out io.Writer, c *conf.Conf, args []string) error {
	all := args[0] == "all"
	if all {
		args = args[1:]
	}
	if len(args)%2 == 0 {
		return errUsage
	}
	view, outFile := printHistoryText, ""
	for i := 1; i < len(args); i += 2 {
		switch option, value := args[i], args[i+1]; {
		case option == "-outfile":
			outFile = value
		case option != "-format":
			return errUsage
		case strings.EqualFold(value, "json"):
			view = printHistoryJSON
		case !strings.EqualFold(value, "human"):
			return fmt.Errorf("the format %q is neither human nor json", value)
		}
	}
	jobs, err := loadHistory(c, args[0])
	if err != nil {
		return err
	}
	printAll := func(out io.Writer) {
		for _, job := range jobs {
			for _, stop := range job.Stops {
				logLine("WARN", "jobhistory.JobHistoryParser", printable.Line(stop.String()))
			}
			view(out, job, all)
		}
	}
	if outFile == "" {
		printAll(out)
		return nil
	}
	file, err := os.Create(outFile)
	if err != nil {
		return err
	}
	buffered := printable.NewWriter(file)
	printAll(buffered)
	return errors.Join(buffered.Flush(), file.Close())
}

// loadHistory takes a job id, a history file on any store, or as Hadoop 1 did, an output folder with _logs/history.
func loadHistory(c *conf.Conf, name string) ([]*history.Job, error) {
	if home.IsID(name) {
		entry, err := findJob(name)
		if err != nil {
			return nil, err
		}
		return []*history.Job{history.Load(entry)}, nil
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	finder := locate.Finder{Settings: c, Resolver: resolve.Hadoop(c, dir)}
	defer finder.Close()
	return finder.Find(context.Background(), name)
}

// historyKind is a kind of task under the names that Hadoop's viewer gives it.
type historyKind struct {
	kind            history.Kind
	label, taskType string
}

func historyKinds() []historyKind {
	return []historyKind{
		{history.Setup, "Setup", "JOB_SETUP"}, {history.Map, "Map", "MAP"},
		{history.Reduce, "Reduce", "REDUCE"}, {history.Cleanup, "Cleanup", "JOB_CLEANUP"},
	}
}

// kindSummary is a row of the viewer's task summary.
type kindSummary struct {
	Total      int            `json:"total"`
	Successful int            `json:"successful"`
	Failed     int            `json:"failed"`
	Killed     int            `json:"killed"`
	Start      history.Millis `json:"startTime"`
	Finish     history.Millis `json:"finishTime"`
}

func summarizeKind(job *history.Job, kind history.Kind) kindSummary {
	summary := kindSummary{Successful: job.Done(kind)}
	for _, attempt := range startedAttempts(job, kind) {
		summary.Total++
		summary.Start, summary.Finish = min(cmp.Or(summary.Start, attempt.Start), attempt.Start), max(summary.Finish, attempt.Finish)
		switch attempt.State {
		case history.Failed:
			summary.Failed++
		case history.Killed:
			summary.Killed++
		default:
		}
	}
	return summary
}

// startedAttempts leaves out attempts that were killed while they waited, as Hadoop's viewer does.
func startedAttempts(job *history.Job, kinds ...history.Kind) []*history.Attempt {
	var started []*history.Attempt
	for attempt := range job.Attempts(kinds...) {
		if attempt.Start > 0 {
			started = append(started, attempt)
		}
	}
	return started
}

// viewedState is a task's state in Hadoop's viewer, which lists killed tasks among the failed.
func viewedState(task *history.Task) history.State {
	if task.State == history.Killed {
		return history.Failed
	}
	return task.State
}

// reduceTimes gives the ends of a reduce's shuffle and sort. The viewer puts both at the end of one that was lost.
func reduceTimes(attempt *history.Attempt) (shuffled, sorted history.Millis) {
	if attempt.State != history.Succeeded {
		return attempt.Finish, attempt.Finish
	}
	return attempt.ShuffleDone, attempt.SortDone
}

func viewedStatus(job *history.Job) string {
	if job.State.Ended() {
		return string(job.State)
	}
	return "Incomplete"
}
