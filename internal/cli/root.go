// Package cli is kozo's own command line. Each subcommand has a file.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"kozo/internal/printable"
	"kozo/internal/problem"
	"kozo/internal/version"
)

// commands lists the subcommands in the order of the help text.
func commands() []*cobra.Command {
	return []*cobra.Command{
		runCommand(),
		tryCommand(),
		doctorCommand(),
		reportCommand(),
		uiCommand(),
		jobsCommand(),
		statusCommand(),
		killCommand(),
		logsCommand(),
		replayCommand(),
		fsCommand(),
		shimCommand(),
		hadoopCommand(),
		versionCommand(),
		workerCommand(),
	}
}

const (
	statusFailure     = 1
	statusUsage       = 2
	statusInterrupted = 130
)

// exitStatus is the error of a command that has already said what went wrong.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// exit ends a command with a status, and prints nothing.
func exit(status int) error {
	if status == 0 {
		return nil
	}
	return exitStatus(status)
}

func newRoot() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:           "kozo",
		Short:         "Run Hadoop Streaming jobs with no Hadoop, and learn why one failed or was slow",
		Example:       "  kozo run -input logs -output counts -mapper ./map.py -reducer ./reduce.py\n  kozo doctor",
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(commands()...)
	addHelp(root)
	return root
}

// Main runs the command line that follows the program's name, and returns the exit status.
func Main(args []string) int {
	root, started := newRoot(), false
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	root.SetArgs(withTwoDashes(root, args))
	cmd, err := root.ExecuteC()
	switch {
	case err == nil || started:
	case cmd == root && slices.ContainsFunc(args, func(word string) bool { return word == "-input" || word == "--input" }):
		err = problem.New(problem.Usage, "these are a job's options, with no command for them").WithFix("put them straight after `kozo run`")
	default:
		err = problem.New(problem.Usage, "%w", err).WithFix("See '%s --help'", cmd.CommandPath())
	}
	return reportError(os.Stderr, err)
}

// reportError prints a command's error with its fix, and returns the exit status for it.
func reportError(w io.Writer, err error) int {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if problem.ReaderLeft(err) {
		return problem.StatusReaderLeft
	}
	if errors.Is(err, context.Canceled) {
		fmt.Fprintln(w, "kozo: interrupted")
		return statusInterrupted
	}
	fmt.Fprintln(w, "kozo:", printable.Error(err))
	if problem.KindOf(err) == problem.Usage {
		return statusUsage
	}
	return statusFailure
}
