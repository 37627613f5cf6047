package cli

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"kozo/internal/doctor"
	"kozo/internal/engine"
	"kozo/internal/event"
	"kozo/internal/history"
	"kozo/internal/id"
	"kozo/internal/job"
	"kozo/internal/printable"
	"kozo/internal/progress"
	"kozo/internal/store/resolve"
	"kozo/internal/web"
)

func runCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "run OPTIONS",
		Short: "Run a streaming job",
		Long:  "Run a streaming job.\n\n" + job.Usage,
		Example: "  kozo run -input logs -output counts -mapper ./map.py -reducer ./reduce.py\n" +
			"  kozo run --on slurm --workers 8 -input s3://bucket/logs -output s3://bucket/kept -mapper ./filter.py -reducer NONE",
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
		ValidArgsFunction:     completeRun,
		RunE: func(cmd *cobra.Command, args []string) error {
			request, err := engine.Parse(args, job.Native)
			if err != nil {
				return err
			}
			if request.Help {
				return cmd.Help()
			}
			return run(request)
		},
	}
}

func run(request *job.Request) error {
	if request.Background {
		if status, handedOver, err := engine.Background(); err != nil {
			return err
		} else if handedOver {
			return exit(status)
		}
	}
	resolver := resolve.Native(request.Job.Conf, request.Job.Dir)
	defer resolver.Close()
	var tracker trackingLine
	defer tracker.Close()
	var afterword doctor.Afterword
	printer := event.Printers{&tracker, &afterword, progress.New(os.Stderr, request.Verbose), &runResult{request: request}}
	end, err := engine.Run{Request: request, Resolver: resolver, Printer: printer}.Do()
	switch {
	case err != nil:
		return err
	case end.State == event.Killed:
		return exit(statusInterrupted)
	case end.State == event.Failed:
		return exit(statusFailure)
	}
	for _, finding := range afterword.Findings() {
		fmt.Fprintln(os.Stderr, "finding:", printable.Text(finding))
	}
	return nil
}

// runResult prints what a program needs of a job on stdout: the id of one in the background, and with --json its end.
type runResult struct {
	request *job.Request
	roster  progress.Roster

	ID       id.Job             `json:"id"`
	State    string             `json:"state"`
	Output   string             `json:"output"`
	Submit   int64              `json:"submit_ms"`
	Finish   int64              `json:"finish_ms,omitempty"`
	Warnings []string           `json:"warnings,omitempty"`
	Failure  *event.Failure     `json:"failure,omitempty"`
	Counters history.CounterMap `json:"counters,omitempty"`
}

// Print implements event.Printer.
func (r *runResult) Print(e event.Event) {
	if notice, ok := r.roster.Tell(e); ok && notice.Warning {
		e = notice
	}
	switch e := e.(type) {
	case event.Submitted:
		r.ID, r.State, r.Output, r.Submit = e.Job, string(history.Running), e.Output, e.Time.UnixMilli()
	case event.Notice:
		if e.Warning {
			r.Warnings = append(r.Warnings, e.Text)
		}
	case event.Launched:
		if r.request.Background && !r.printJSON() {
			fmt.Println(r.ID)
		}
	case event.Ended:
		r.State, r.Finish, r.Failure, r.Counters = string(e.State), e.Time.UnixMilli(), e.Failure, history.NewCounterMap(e.Counters)
		r.printJSON()
	}
}

func (r *runResult) printJSON() bool {
	return r.request.JSON && json.NewEncoder(os.Stdout).Encode(r) == nil
}

// trackingLine starts to serve a job's page, and prints its address. That is no event, so it stays out of the history.
type trackingLine struct{ web.Tracker }

// Print implements event.Printer.
func (t *trackingLine) Print(e event.Event) {
	if e, ok := e.(event.Submitted); ok {
		if url, err := t.Track(e.Job); err != nil {
			fmt.Fprintln(os.Stderr, err)
		} else if url != "" {
			fmt.Fprintln(os.Stderr, "track it at", url)
		}
	}
}
