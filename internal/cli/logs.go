package cli

import (
	"errors"
	"fmt"
	"io"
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
		Use:   "logs [JOB|ATTEMPT]",
		Short: "Print what a job's scripts wrote to stderr",
		Long: `Prints the stderr of one attempt, or of every attempt of a job, and names the files that they left behind.
Left out, JOB is the latest job. Control characters are shown as escapes.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name := strings.Join(args, "")
			out := printable.NewWriter(cmd.OutOrStdout())
			notes := printable.NewWriter(cmd.ErrOrStderr())
			defer notes.Flush()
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
	for attempt := range job.Attempts(history.Map, history.Reduce) {
		if attempt.ID != name {
			continue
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
	return problem.New(problem.Failure, "%s has no attempt %s", job.ID, name).
		WithFix("`kozo logs %s` prints the logs of all its attempts", job.ID)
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
	return nil
}

func printLeftFiles(w io.Writer, log history.Log) {
	for _, path := range log.Files {
		fmt.Fprintf(w, "left behind: %s\n", printable.Line(path))
	}
}

type logJSON struct {
	attemptJSON
	Stderr      string   `json:"stderr"`
	StderrBytes int64    `json:"stderr_bytes"`
	StderrPath  string   `json:"stderr_path,omitempty"`
	Files       []string `json:"files"`
}

func printLogsJSON(out *printable.Writer, job *history.Job, logs []history.Log) error {
	attempts := make([]logJSON, len(logs))
	for i, log := range logs {
		var stderr strings.Builder
		size := min(log.Size, maxJSONStderr)
		if err := log.Copy(&stderr, log.Size-size); err != nil {
			return err
		}
		asWritten := stderr.String()[:min(stderr.Len(), int(size))] // Copy may have ended the last line.
		attempts[i] = logJSON{newAttemptJSON(job, log.Attempt), asWritten, log.Size, log.Path, append([]string{}, log.Files...)}
	}
	return printJSON(out, struct {
		ID       id.Job    `json:"id"`
		Attempts []logJSON `json:"attempts"`
	}{job.ID, attempts})
}
