package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kozo/internal/job"
	"kozo/internal/show"
	"kozo/internal/trial"
)

func tryCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "try OPTIONS",
		Short: "Run a job on a sample, show each stage, and test it",
		Long: `Runs a job on a sample from across its input, and shows the first records after each stage. It then tests whether
the answer depends on the order of a key's values, on the splits or on the combiner. The options are those of kozo run.
-output may be left out, and is never written. A trial runs on this machine, whatever --on says.

` + job.Usage,
		Example:               "  kozo try -input logs -mapper ./map.py -combiner ./reduce.py -reducer ./reduce.py",
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
		ValidArgsFunction:     completeRun,
		RunE: func(cmd *cobra.Command, args []string) error {
			request, err := trial.Parse(args)
			if err != nil {
				return err
			}
			if request.Help {
				return cmd.Help()
			}
			report, err := trial.Run(request.Here())
			if err != nil {
				return err
			}
			err = answer(cmd.OutOrStdout(), request.JSON, report, func(w io.Writer) { printTrial(w, report) })
			if err == nil && !report.OK {
				return exit(statusFailure)
			}
			return err
		},
	}
}

func printTrial(w io.Writer, r *trial.Report) {
	input := fmt.Sprintf("%s, %s", show.Count(r.Sample.InputFiles, "file"), show.Bytes(r.Sample.InputBytes))
	if r.Sample.Whole {
		fmt.Fprintf(w, "sample: all of the input (%s)\n", input)
	} else {
		fmt.Fprintf(w, "sample: %s from %s (the input is %s)\n", show.Count(r.Sample.Records, "record"), show.Count(r.Sample.Files, "file"), input)
	}
	for _, stage := range r.Stages {
		heading := "after the " + stage.Name
		if stage.Name == "input" {
			heading = stage.Name
		}
		fmt.Fprintf(w, "\n%s: %s\n", heading, show.Count(stage.Records, "record"))
		for _, line := range stage.First {
			fmt.Fprintln(w, " ", line)
		}
	}
	if r.Spread != nil && r.Spread.HeaviestRecords > 0 {
		printSpread(w, r.Spread)
	}
	fmt.Fprintln(w)
	for _, warning := range r.Warnings {
		fmt.Fprintln(w, "warning:", warning)
	}
	for _, check := range r.Checks {
		fmt.Fprintf(w, "%-13s%s: %s\n", check.Name+":", check.Verdict, check.Summary)
		if check.Example != nil {
			printExample(w, check.Example)
			fmt.Fprintln(w, "  fix:", check.Fix)
		}
	}
	if r.Failure != nil {
		fmt.Fprintln(w, "failed:", r.Failure.Text())
	}
}

// printSpread lists the reducers, or the fullest of many.
func printSpread(w io.Writer, spread *trial.Spread) {
	const shown, barWidth = 8, 30
	var keys, records, empty int
	numbers := make([]int, len(spread.Reducers))
	for i, share := range spread.Reducers {
		numbers[i], keys, records = i, keys+share.Keys, records+share.Records
		if share.Records == 0 {
			empty++
		}
	}
	percent := func(n int) string { return fmt.Sprintf("%.1f%%", 100*float64(n)/float64(records)) }
	fmt.Fprintf(w, "\nspread: %s over %s; the heaviest, \"%s\", has %s of the mapper's records\n",
		show.Count(keys, "key"), show.Count(len(numbers), "reducer"), spread.HeaviestKey, percent(spread.HeaviestRecords))
	if len(numbers) == 1 {
		return
	}
	if len(numbers) > shown {
		slices.SortStableFunc(numbers, func(a, b int) int { return cmp.Compare(spread.Reducers[b].Records, spread.Reducers[a].Records) })
	}
	table := newTable(w)
	for _, number := range numbers[:min(len(numbers), shown)] {
		share := spread.Reducers[number]
		fmt.Fprintf(table, "  reducer %d\t%s\t%s\t%s\t%s\n", number, show.Count(share.Keys, "key"), show.Count(share.Records, "record"),
			percent(share.Records), strings.Repeat("#", (barWidth*share.Records+records-1)/records))
	}
	_ = table.Flush() // w keeps the error.
	if len(numbers) > shown {
		fmt.Fprintf(w, "  and %s with no more than those; %s in all got nothing\n", show.Number(len(numbers)-shown), show.Number(empty))
	}
}

func printExample(w io.Writer, e *trial.Example) {
	printExcerpt(w, fmt.Sprintf("given %s from the %s", show.Count(e.Records, "record"), e.Stage), e.Excerpt)
	for _, answer := range e.Answers {
		switch {
		case answer.Failure != nil:
			fmt.Fprintf(w, "  %s, the job fails: %s\n", answer.Way, strings.ReplaceAll(answer.Failure.Text(), "\n", "\n  "))
		case answer.Records == 0:
			fmt.Fprintf(w, "  %s, the output has no line in its place\n", answer.Way)
		default:
			printExcerpt(w, answer.Way+", the output has", answer.Excerpt)
		}
	}
}

func printExcerpt(w io.Writer, heading string, e trial.Excerpt) {
	fmt.Fprintf(w, "  %s:\n", heading)
	for _, line := range e.First {
		fmt.Fprintln(w, "   ", line)
	}
	if more := e.Records - len(e.First); more > 0 {
		fmt.Fprintf(w, "    and %s more\n", show.Number(more))
	}
}
