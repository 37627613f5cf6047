package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"kozo/internal/doctor"
	"kozo/internal/history"
	"kozo/internal/locate"
	"kozo/internal/problem"
)

// doctorReport is what kozo doctor prints.
type doctorReport struct {
	Jobs    []*doctor.Diagnosis `json:"jobs"`
	Against *doctorAgainst      `json:"against,omitempty"`
}

type doctorAgainst struct {
	*doctor.Comparison
	Diagnosis *doctor.Diagnosis `json:"diagnosis"`
}

func doctorCommand() *cobra.Command {
	var asJSON bool
	var against, pick string
	var hosts []string
	cmd := &cobra.Command{
		Use:               "doctor [JOB...]",
		Short:             "Say why a job failed or was slow, and what to change",
		Long:              jobHelp + "\nSeveral jobs give one table, the most time lost first.",
		Example:           "  kozo doctor\n  kozo doctor job_1798883545408_0019 --against job_1798883545408_0012\n  kozo doctor hdfs:///mr-history/done/2026/12",
		ValidArgsFunction: completeJob,
		RunE: func(cmd *cobra.Command, names []string) error {
			if len(names) == 0 {
				names = []string{""}
			}
			var report doctorReport
			var err error
			if cmd.Flags().Changed("against") {
				report, err = compareJobs(cmd.Context(), names, pick, against, hosts)
			} else {
				report.Jobs, err = diagnoseAll(cmd.Context(), names, pick, hosts)
			}
			if len(report.Jobs) == 0 {
				return err
			}
			return errors.Join(err, answer(cmd.OutOrStdout(), asJSON, report, report.print))
		},
	}
	addJSONFlag(cmd, &asJSON)
	cmd.Flags().StringVar(&against, "against", "", "also show what changed since this earlier `JOB`")
	addPickFlag(cmd, &pick)
	cmd.Flags().StringSliceVar(&hosts, "hosts", nil, "the `names` of all the cluster's workers, to find those that ran nothing")
	_ = cmd.RegisterFlagCompletionFunc("against", completeJob) // The flag exists.
	return cmd
}

// diagnoseAll ranks the jobs by the time that they lost. A name that cannot be read does not stop the others.
func diagnoseAll(ctx context.Context, names []string, pick string, hosts []string) ([]*doctor.Diagnosis, error) {
	all, err := locate.Digests(ctx, names, func(job *history.Job) *doctor.Diagnosis {
		if !isPicked(job, pick) {
			return nil
		}
		return doctor.Diagnose(job, hosts...)
	})
	if all = slices.DeleteFunc(all, func(d *doctor.Diagnosis) bool { return d == nil }); len(all) == 0 {
		return nil, cmp.Or(err, notHeld(pick, names...))
	}
	slices.SortStableFunc(all, func(a, b *doctor.Diagnosis) int { return cmp.Compare(b.Lost(), a.Lost()) })
	return all, err
}

func compareJobs(ctx context.Context, names []string, pick, against string, hosts []string) (doctorReport, error) {
	if len(names) > 1 || against == "" {
		return doctorReport{}, problem.New(problem.Usage, "--against compares one job with one other")
	}
	before, err := oneJob(ctx, against, "")
	if err != nil {
		return doctorReport{}, fmt.Errorf("--against: %w", err)
	}
	after, err := oneJob(ctx, names[0], pick)
	if err != nil {
		return doctorReport{}, err
	}
	return doctorReport{
		Jobs:    []*doctor.Diagnosis{doctor.Diagnose(after, hosts...)},
		Against: &doctorAgainst{doctor.Compare(before, after), doctor.Diagnose(before, hosts...)},
	}, nil
}
