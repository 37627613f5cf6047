package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"kozo/internal/history"
	"kozo/internal/locate"
	"kozo/internal/printable"
	"kozo/internal/problem"
	"kozo/internal/show"
)

func addPickFlag(cmd *cobra.Command, pick *string) {
	cmd.Flags().StringVar(pick, "id", "", "the `ID` of the job to take, where JOB holds several")
}

func isPicked(job *history.Job, pick string) bool { return pick == "" || string(job.ID) == pick }

func notHeld(name, pick string) error {
	return problem.New(problem.Usage, "%s holds no job %s", cmp.Or(name, "the latest job"), pick)
}

// oneJob returns the only job that name means, or the one among them whose id is pick.
func oneJob(ctx context.Context, name, pick string) (*history.Job, error) {
	jobs, err := locate.Jobs(ctx, name)
	jobs = slices.DeleteFunc(jobs, func(job *history.Job) bool { return !isPicked(job, pick) })
	switch {
	case len(jobs) == 0:
		return nil, cmp.Or(err, notHeld(name, pick))
	case len(jobs) > 1 && pick == "":
		return nil, problem.New(problem.Usage, "%s holds %s", name, show.Count(int64(len(jobs)), "job")).
			WithFix("name one history file, choose with --id %s, or see them all with `%s`",
				printable.Line(string(jobs[len(jobs)-1].ID)), show.Command("kozo", "ui", name))
	}
	return jobs[0], nil
}
