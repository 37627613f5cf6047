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

// jobHelp explains the argument of the commands that read histories.
const jobHelp = `JOB is a job id, a job's output folder, a history file of any Hadoop version, or a folder of them, here or on
hdfs:// or s3://. An id is looked for among kozo's jobs, and then in the history folders of the cluster that
HADOOP_CONF_DIR describes. Left out, JOB is the latest job.`

func addPickFlag(cmd *cobra.Command, pick *string) {
	cmd.Flags().StringVar(pick, "id", "", "the `ID` of the job to take, where JOB holds several")
}

func isPicked(job *history.Job, pick string) bool {
	return pick == "" || pick == string(job.ID) || pick == job.ID.Application()
}

func notHeld(pick string, names ...string) error {
	switch {
	case len(names) > 1:
		return problem.New(problem.Usage, "none of the %d names holds a job %s", len(names), pick)
	case names[0] == "":
		return problem.New(problem.Usage, "the latest job is not %s", pick).WithFix("give the id without --id")
	}
	return problem.New(problem.Usage, "%s holds no job %s", names[0], pick).WithFix("`%s` lists the ids", show.Command("kozo", "jobs", names[0]))
}

// pickJobs returns the jobs that name means, or with a pick, that one. It may return both jobs and an error.
func pickJobs(ctx context.Context, name, pick string) ([]*history.Job, error) {
	jobs, err := locate.Jobs(ctx, name)
	if jobs = slices.DeleteFunc(jobs, func(job *history.Job) bool { return !isPicked(job, pick) }); len(jobs) == 0 {
		return nil, cmp.Or(err, notHeld(pick, name))
	}
	return jobs, err
}

// oneJob is pickJobs for a command that takes one job.
func oneJob(ctx context.Context, name, pick string) (*history.Job, error) {
	jobs, err := pickJobs(ctx, name, pick)
	switch {
	case len(jobs) == 0:
		return nil, err
	case len(jobs) > 1 && pick == "":
		return nil, problem.New(problem.Usage, "%s holds %s", name, show.Count(len(jobs), "job")).
			WithFix("name one history file, choose with --id %s, or list them with `%s`",
				printable.Line(string(jobs[len(jobs)-1].ID)), show.Command("kozo", "jobs", name))
	}
	return jobs[0], nil
}
