package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"kozo/internal/history"
	"kozo/internal/home"
	"kozo/internal/problem"
)

func killCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "kill JOB",
		Short:             "End a running job, and wait until it has cleaned up",
		Long:              "JOB is a job id or an application id.",
		Args:              cobra.ExactArgs(1),
		Example:           "  kozo kill job_1798883545408_0019",
		ValidArgsFunction: completeRunningJob,
		RunE: func(cmd *cobra.Command, args []string) error {
			if args[0] == "" { // An unset shell variable must not mean the latest job.
				return problem.New(problem.Usage, "the job id is empty").WithFix("`kozo jobs` lists the ids")
			}
			entry, err := home.Find(args[0])
			if err != nil {
				return err
			}
			job, killed, err := history.Kill(cmd.Context(), entry)
			if err != nil {
				return err
			}
			err = answer(cmd.OutOrStdout(), asJSON, job, func(w io.Writer) {
				if killed {
					fmt.Fprintln(w, "Killed", job.ID)
				}
			})
			if err == nil && !killed {
				err = fmt.Errorf("%s had already ended: %s", job.ID, job.State)
			}
			return err
		},
	}
	addJSONFlag(cmd, &asJSON)
	return cmd
}
