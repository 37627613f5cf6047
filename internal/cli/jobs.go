package cli

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"kozo/internal/history"
	"kozo/internal/printable"
	"kozo/internal/show"
)

func jobsCommand() *cobra.Command {
	var asJSON, all bool
	cmd := &cobra.Command{
		Use:               "jobs",
		Short:             "List running and finished jobs",
		Long:              fmt.Sprintf("Lists the running jobs and the latest %d, oldest first. With --all or --json it lists all that are kept.", recentJobs),
		Args:              cobra.NoArgs,
		Example:           "  kozo jobs\n  kozo jobs --json",
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			jobs, err := history.List()
			if err != nil {
				return err
			}
			out := printable.NewWriter(cmd.OutOrStdout())
			if asJSON {
				return printJSON(out, map[string]any{"jobs": jobs})
			}
			printJobs(out, jobs, all)
			return out.Flush()
		},
	}
	addJSONFlag(cmd, &asJSON)
	cmd.Flags().BoolVarP(&all, "all", "a", false, "list every job that is kept")
	return cmd
}

const recentJobs = 20

func printJobs(w io.Writer, jobs []history.Summary, all bool) {
	if len(jobs) == 0 {
		fmt.Fprintln(w, "No job has run yet.")
		return
	}
	var older []history.Summary
	if !all {
		older = jobs[:max(0, len(jobs)-recentJobs)]
	}
	shown := slices.DeleteFunc(slices.Clone(older), func(job history.Summary) bool { return job.State != history.Running })
	shown = append(shown, jobs[len(older):]...)
	table := newTable(w)
	fmt.Fprintln(table, "JOB\tSTATE\tSTARTED\tTIME\tMAPS\tREDUCES\tNAME")
	for _, job := range shown {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d/%d\t%d/%d\t%s\n", job.ID, job.State, job.Submit.Time().Format(time.DateTime),
			show.Duration(job.Elapsed(time.Now())), job.MapsDone, job.Maps, job.ReducesDone, job.Reduces, printable.Line(job.Name))
	}
	_ = table.Flush() // w keeps the error.
	if len(shown) < len(jobs) {
		fmt.Fprintf(w, "%d older jobs are left out: see kozo jobs --all\n", len(jobs)-len(shown))
	}
}
