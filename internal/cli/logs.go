package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kozo/internal/history"
	"kozo/internal/home"
	"kozo/internal/id"
	"kozo/internal/locate"
	"kozo/internal/printable"
	"kozo/internal/problem"
)

// maxJSONStderr is how much of the end of each attempt's stderr goes into JSON, which also gives the file's path.
const maxJSONStderr = 64 << 10

func logsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "logs [JOB|ATTEMPT] [WORKER]",
		Short: "Print what a job's scripts or workers wrote to stderr",
		Long: `Prints the stderr of one attempt, or of every attempt of a job, and names the files that they left behind.
Left out, JOB is the latest job. On a cluster, WORKER is a name such as worker-2, or launcher for the engine's client.
Control characters are shown as escapes.`,
		Example:           "  kozo logs\n  kozo logs attempt_1798883545408_0001_m_000002_0\n  kozo logs job_1798883545408_0001 worker-2\n  kozo logs launcher",
		Args:              cobra.MaximumNArgs(2),
		ValidArgsFunction: completeLog,
		RunE: func(cmd *cobra.Command, args []string) error {
			out := printable.NewWriter(cmd.OutOrStdout())
			notes := printable.NewWriter(cmd.ErrOrStderr())
			defer notes.Flush()
			if last := len(args) - 1; last == 1 || last == 0 && history.IsProcessLog(args[0]) {
				return errors.Join(printProcessLog(cmd.Context(), out, notes, strings.Join(args[:last], ""), args[last], asJSON), out.Flush())
			}
			name := strings.Join(args, "")
			if attempt, err := id.ParseAttempt(name); err == nil {
				return errors.Join(printAttemptLog(out, notes, attempt, asJSON), out.Flush())
			}
			jobs, findErr := locate.Jobs(cmd.Context(), name)
			for _, job := range jobs {
				if err := printJobLogs(out, notes, job, asJSON); err != nil {
					return errors.Join(err, out.Flush())
				}
			}
			return errors.Join(findErr, out.Flush())
		},
	}
	addJSONFlag(cmd, &asJSON)
	return cmd
}

// printAttemptLog keeps all but the stderr itself off out.
func printAttemptLog(out *printable.Writer, notes io.Writer, wanted id.Attempt, asJSON bool) error {
	entry, err := home.Find(string(wanted.Task.Job))
	if err != nil {
		return err
	}
	job, name := history.Load(entry), wanted.String()
	attempt := job.Attempt(name)
	if attempt == nil {
		return problem.New(problem.Failure, "%s has no attempt %s", job.ID, name).
			WithFix("`kozo logs %s` prints the logs of all its attempts", job.ID)
	}
	log := job.Log(attempt)
	if asJSON {
		return printLogsJSON(out, job, []history.Log{log})
	}
	if log.Size == 0 {
		fmt.Fprintf(notes, "%s has written nothing to stderr\n", name)
	}
	printLeftFiles(notes, log)
	return log.Copy(out, 0)
}

func printJobLogs(out *printable.Writer, notes io.Writer, job *history.Job, asJSON bool) error {
	logs := job.Logs()
	if asJSON {
		return printLogsJSON(out, job, logs)
	}
	printNotices(out, job, "")
	switch {
	case len(logs) > 0:
	case job.Run == nil:
		fmt.Fprintf(notes, "%s: a history alone holds no logs; `kozo status` shows what it says of a failure\n", job.ID)
	default:
		fmt.Fprintf(notes, "no attempt of %s has written to stderr\n", job.ID)
	}
	for _, log := range logs {
		heading := log.Attempt.ID + " " + string(job.StateOf(log.Attempt))
		if facts := log.Attempt.Facts; facts != nil && facts.Input != "" {
			heading += " " + facts.Input
		}
		fmt.Fprintf(out, "==> %s <==\n", printable.Line(heading))
		if err := log.Copy(out, 0); err != nil {
			return err
		}
		printLeftFiles(out, log)
	}
	if names := processLogs(job); len(names) > 0 {
		fmt.Fprintf(notes, "there are also the logs of %s; read one with: kozo logs %s %s\n", brief(strings.Join(names, ", "), 80), job.ID, names[0])
	}
	return nil
}

// processesOf names a cluster job's launcher and workers.
func processesOf(job *history.Job) []string {
	if job.Run == nil || job.Run.Cluster == nil {
		return nil
	}
	names := []string{history.LauncherLog}
	for _, worker := range job.Run.Workers {
		names = append(names, worker.Name)
	}
	return names
}

// processLogs names those that have written something.
func processLogs(job *history.Job) []string {
	return slices.DeleteFunc(processesOf(job), func(name string) bool { return job.ProcessLog(name).Size == 0 })
}

func printProcessLog(ctx context.Context, out *printable.Writer, notes io.Writer, jobName, name string, asJSON bool) error {
	if !history.IsProcessLog(name) {
		return problem.New(problem.Usage, "%q is neither launcher nor a worker's name, such as worker-2", name)
	}
	jobs, err := locate.Jobs(ctx, jobName)
	if err != nil {
		return err
	}
	if len(jobs) != 1 {
		return problem.New(problem.Usage, "%s holds %d jobs", jobName, len(jobs)).WithFix("name one by its id")
	}
	job, log := jobs[0], jobs[0].ProcessLog(name)
	switch {
	case log.Path == "" && !slices.Contains(processesOf(job), name):
		return problem.New(problem.Failure, "%s has no %s", job.ID, name).WithFix("`kozo status %s` lists its workers", job.ID)
	case asJSON:
		stderr, err := newStderrJSON(log)
		return cmp.Or(err, printJSON(out, struct {
			ID     id.Job `json:"id"`
			Worker string `json:"worker"`
			stderrJSON
		}{job.ID, name, stderr}))
	case log.Size == 0:
		fmt.Fprintf(notes, "there is nothing in the log of %s\n", name)
	}
	return log.Copy(out, 0)
}

func printLeftFiles(w io.Writer, log history.Log) {
	for _, path := range log.Files {
		fmt.Fprintf(w, "left behind: %s\n", printable.Line(path))
	}
}

type stderrJSON struct {
	Stderr      string `json:"stderr"`
	StderrBytes int64  `json:"stderr_bytes"`
	StderrPath  string `json:"stderr_path,omitempty"`
}

func newStderrJSON(log history.Log) (stderrJSON, error) {
	var stderr strings.Builder
	size := min(log.Size, maxJSONStderr)
	err := log.Copy(&stderr, log.Size-size)
	asWritten := stderr.String()[:min(stderr.Len(), int(size))] // Copy may have ended the last line.
	return stderrJSON{asWritten, log.Size, log.Path}, err
}

type logJSON struct {
	attemptJSON
	stderrJSON
	Files []string `json:"files"`
}

func printLogsJSON(out *printable.Writer, job *history.Job, logs []history.Log) error {
	attempts := make([]logJSON, len(logs))
	for i, log := range logs {
		stderr, err := newStderrJSON(log)
		if err != nil {
			return err
		}
		attempts[i] = logJSON{newAttemptJSON(job, log.Attempt), stderr, append([]string{}, log.Files...)}
	}
	return printJSON(out, struct {
		ID       id.Job    `json:"id"`
		Attempts []logJSON `json:"attempts"`
	}{job.ID, attempts})
}
