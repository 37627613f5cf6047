package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"kozo/internal/problem"
	"kozo/internal/report"
)

type reportOptions struct {
	output, against, pick string
	redact, asJSON        bool
}

func reportCommand() *cobra.Command {
	var options reportOptions
	cmd := &cobra.Command{
		Use:               "report [JOB]",
		Short:             "Write a job's findings, time chart and counters as a page or a workbook",
		Long:              jobHelp,
		Example:           "  kozo report -o job.html\n  kozo report job_1798883545408_0019 -o job.xlsx\n  kozo report new-out --against old-out --redact",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeJob,
		RunE: func(cmd *cobra.Command, args []string) error {
			return options.run(cmd.Context(), cmd.OutOrStdout(), strings.Join(args, ""))
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&options.output, "output", "o", "", "the `FILE` to write, ending in .html or .xlsx (default ID.html)")
	flags.StringVar(&options.against, "against", "", "draw another `JOB` on the same time axis")
	addPickFlag(cmd, &options.pick)
	flags.BoolVar(&options.redact, "redact", false, "leave out keys, stderr and paths")
	addJSONFlag(cmd, &options.asJSON)
	_ = cmd.RegisterFlagCompletionFunc("against", completeJob) // The flag exists.
	return cmd
}

func (o reportOptions) run(ctx context.Context, stdout io.Writer, name string) error {
	format := strings.ToLower(filepath.Ext(cmp.Or(o.output, ".html")))
	switch {
	case format != ".html" && format != ".htm" && format != ".xlsx":
		return problem.New(problem.Usage, "%q does not say what to write", o.output).WithFix("end its name with .html or .xlsx")
	case format == ".xlsx" && o.against != "":
		return problem.New(problem.Usage, "a workbook holds one job").WithFix("use --against with a name that ends in .html")
	}
	view, err := o.view(ctx, name, o.pick)
	if err != nil {
		return err
	}
	var earlier *report.View
	if o.against != "" {
		if earlier, err = o.view(ctx, o.against, ""); err != nil {
			return fmt.Errorf("--against: %w", err)
		}
	}
	path := cmp.Or(o.output, filepath.Base(string(view.ID))+".html")
	if err := replaceFile(path, func(w io.Writer) error {
		if format == ".xlsx" {
			return report.WriteWorkbook(w, view)
		}
		return report.WriteHTML(w, view, earlier)
	}); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	result := map[string]any{"id": view.ID, "path": path}
	return answer(stdout, o.asJSON, result, func(w io.Writer) { fmt.Fprintln(w, "Wrote", path) })
}

func (o reportOptions) view(ctx context.Context, name, pick string) (*report.View, error) {
	job, err := oneJob(ctx, name, pick)
	switch {
	case err != nil:
		return nil, err
	case o.redact:
		return report.Redacted(job), nil
	}
	return report.New(job), nil
}

// replaceFile puts a whole file at path, private to the user, or leaves what is there.
func replaceFile(path string, write func(io.Writer) error) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".kozo-report-*")
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		return pathErr.Err // The draft's name would only confuse.
	}
	if err = errors.Join(write(draft), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		os.Remove(draft.Name())
	}
	return err
}
