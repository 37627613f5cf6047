package cli

import (
	"bufio"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"kozo/internal/event"
	"kozo/internal/printable"
	"kozo/internal/problem"
	"kozo/internal/replay"
)

// maxJSONOutput is how much of the start of a task's output goes into JSON.
const maxJSONOutput = 64 << 10

func replayCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "replay [ATTEMPT|JOB] [OPTIONS]",
		Short: "Run one task again, or find the line on which it fails",
		Long: `Runs one task of an earlier job on this machine, on the same input and with its scripts as they are now.
The task's output goes to stdout, and the job's own is never touched. A reduce first runs the maps again.
A JOB, by default the latest, stands for the attempt that failed it.

Options, with one dash or two:
  --find                    narrow a failing map down to the input line that causes it
  -mapper COMMAND           run this instead; likewise -combiner and -reducer
  -D NAME=VALUE             set a property, such as a secret, which kozo does not save
  -cmdenv NAME=VALUE        set a variable for the commands
  -o FILE                   write the task's output to a new file
  --json                    report as JSON`,
		Example:               "  kozo replay attempt_1798883545408_0001_m_000002_3 --find",
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
		ValidArgsFunction:     completeReplay,
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := parseReplay(args)
			if errors.Is(err, flag.ErrHelp) {
				return cmd.Help()
			}
			if err != nil {
				return problem.New(problem.Usage, "%w", err).WithFix("See '%s --help'", cmd.CommandPath())
			}
			return options.run(cmd.OutOrStdout(), printable.NewWriter(cmd.ErrOrStderr()))
		},
	}
}

type replayOptions struct {
	replay.Request
	file   string
	asJSON bool
}

// parseReplay uses package flag because that takes Hadoop's long options behind one dash.
func parseReplay(args []string) (*replayOptions, error) {
	o := &replayOptions{}
	flags := flag.NewFlagSet("replay", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.BoolVar(&o.Find, "find", false, "")
	flags.BoolVar(&o.asJSON, "json", false, "")
	flags.StringVar(&o.file, "o", "", "")
	for _, name := range []string{"mapper", "combiner", "reducer", "D", "cmdenv"} {
		flags.Func(name, "", func(value string) error {
			o.Changes = append(o.Changes, "-"+name, value)
			return nil
		})
	}
	var words []string
	for _, word := range args {
		if definition, ok := strings.CutPrefix(word, "-D"); ok && definition != "" {
			words = append(words, "-D", definition)
		} else {
			words = append(words, word)
		}
	}
	err := flags.Parse(words)
	if err == nil && flags.NArg() > 0 {
		o.Name, err = flags.Arg(0), flags.Parse(flags.Args()[1:])
	}
	switch {
	case err != nil:
		return nil, err
	case flags.NArg() > 0:
		return nil, fmt.Errorf("%q belongs to no option", flags.Arg(0))
	case o.Find && o.file != "":
		return nil, errors.New("--find has no output for -o")
	}
	return o, nil
}

func (o *replayOptions) run(stdout io.Writer, stderr *printable.Writer) error {
	o.Stderr = flushing{stderr}
	o.Note = func(text string) { fmt.Fprintln(o.Stderr, "kozo:", text) }
	var head outputHead
	var file *lazyFile
	out := bufio.NewWriter(untilClosed{stdout})
	if o.file != "" {
		if _, err := os.Lstat(o.file); !errors.Is(err, fs.ErrNotExist) {
			return problem.New(problem.Failure, "-o %s: %w", o.file, cmp.Or(err, fs.ErrExist)).WithFix("name a new file, or redirect stdout")
		}
		file = &lazyFile{name: o.file}
		out.Reset(file)
	} else if o.asJSON {
		out.Reset(&head)
	}
	o.Output = out
	result, err := replay.Run(o.Request)
	if err = cmp.Or(err, out.Flush()); err == nil && file != nil {
		err = file.Close()
	}
	if err != nil {
		return err
	}
	report := printable.NewWriter(stdout)
	switch {
	case o.asJSON:
		err = printJSON(report, struct {
			*replay.Result
			Output      string `json:"output,omitempty"`
			OutputBytes int64  `json:"output_bytes,omitempty"`
		}{result, string(head.start), head.size})
	case result.Failure != nil:
		fmt.Fprintf(o.Stderr, "%s failed: %s\n", result.Attempt, result.Failure.Text())
	default:
		fmt.Fprintln(o.Stderr, result.Attempt, "succeeded")
	}
	if result.Culprit != nil && !o.asJSON {
		printCulprit(report, result.Culprit)
		err = report.Flush()
	}
	if err == nil && result.State != event.Succeeded {
		return exit(statusFailure)
	}
	return err
}

func printCulprit(w io.Writer, c *replay.Culprit) {
	fmt.Fprintln(w, c.Summary)
	for _, place := range []*replay.Place{c.Place, c.Needs} {
		if place != nil {
			fmt.Fprintf(w, "  %s: %s\n", printable.Line(place.String()), printable.Line(place.Text))
		}
	}
}
