package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"kozo/internal/history"
	"kozo/internal/locate"
	"kozo/internal/printable"
	"kozo/internal/show"
)

func jobsCommand() *cobra.Command {
	var asJSON, all bool
	cmd := &cobra.Command{
		Use:   "jobs [JOB...]",
		Short: "List running and finished jobs",
		Long: fmt.Sprintf(`Lists the running jobs and the latest %d, oldest first. With --all or --json it lists all that are kept.
Given folders or files of histories, of any Hadoop version, it lists all the jobs in those.`, recentJobs),
		Example: "  kozo jobs\n  kozo jobs histories --json",
		RunE: func(cmd *cobra.Command, names []string) error {
			jobs, err := listJobs(cmd.Context(), names)
			if err != nil && len(jobs) == 0 {
				return err
			}
			return errors.Join(err, answer(cmd.OutOrStdout(), asJSON, map[string]any{"jobs": jobs}, func(w io.Writer) {
				printJobs(w, jobs, all || len(names) > 0)
			}))
		},
	}
	addJSONFlag(cmd, &asJSON)
	cmd.Flags().BoolVarP(&all, "all", "a", false, "list every job that is kept")
	return cmd
}

const recentJobs = 20

func listJobs(ctx context.Context, names []string) ([]history.Summary, error) {
	if len(names) == 0 {
		return history.List()
	}
	return locate.Digests(ctx, names, (*history.Job).Summary)
}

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
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d/%d\t%d/%d\t%s\n", printable.Line(string(job.ID)), job.State, job.Submit.Time().Format(time.DateTime),
			show.Duration(job.Elapsed(time.Now())), job.MapsDone, job.Maps, job.ReducesDone, job.Reduces, printable.Line(job.Name))
	}
	_ = table.Flush() // w keeps the error.
	if len(shown) < len(jobs) {
		fmt.Fprintf(w, "%d older jobs are left out: see kozo jobs --all\n", len(jobs)-len(shown))
	}
}
