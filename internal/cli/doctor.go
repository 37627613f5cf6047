package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"kozo/internal/doctor"
	"kozo/internal/history"
	"kozo/internal/locate"
	"kozo/internal/printable"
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
		Use:   "doctor [JOB...]",
		Short: "Say why a job failed or was slow, and what to change",
		Long: `JOB is a job id, a job's output folder, a history file of any Hadoop version, or a folder of them, here or on
hdfs:// or s3://. An id is looked for among kozo's jobs, and then in the history folders of the cluster that
HADOOP_CONF_DIR describes. Left out, JOB is the latest job. Several jobs give one table, the most time lost first.`,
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
			out := printable.NewWriter(cmd.OutOrStdout())
			if asJSON {
				return errors.Join(err, printJSON(out, report))
			}
			report.print(out)
			return errors.Join(err, out.Flush())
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
	var mu sync.Mutex
	var all []*doctor.Diagnosis
	err := locate.Each(ctx, names, func(job *history.Job) {
		if !isPicked(job, pick) {
			return
		}
		diagnosis := doctor.Diagnose(job, hosts...)
		mu.Lock()
		defer mu.Unlock()
		all = append(all, diagnosis)
	})
	if len(all) == 0 && err == nil {
		return nil, notHeld(strings.Join(names, " "), pick)
	}
	slices.SortFunc(all, func(a, b *doctor.Diagnosis) int {
		return cmp.Or(cmp.Compare(b.Lost(), a.Lost()), cmp.Compare(a.ID, b.ID), cmp.Compare(a.History, b.History))
	})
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
