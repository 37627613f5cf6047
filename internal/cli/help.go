package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// exitCodes says what a command's status means.
func exitCodes(command string) string {
	return cmp.Or(map[string]string{
		"run":    "0 if the job succeeded or is in the background, 1 if it failed or was refused, 2 for bad usage, 130 if it was killed",
		"try":    "0 if nothing was found wrong, 1 if something was, 2 for bad usage, 130 if interrupted",
		"doctor": "0 whatever the findings, 1 if something could not be read, 2 for bad usage",
		"status": "0 whatever the job's state, 1 if it could not be read, 2 for bad usage",
		"kill":   "0 if this ended the job, 1 if not, 2 for bad usage",
		"replay": "0 if the task succeeded, 1 if it failed or could not be run, 2 for bad usage, 130 if interrupted",
		"fs":     "0 for success, 1 for a failure, 255 for bad usage",
		"hadoop": "that of Hadoop's command",
	}[command], "0 for success, 1 for a failure, 2 for bad usage")
}

// addHelp ends every help text with the exit codes, and gives cobra's own commands an example.
func addHelp(root *cobra.Command) {
	help := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		if cmd.Name() == "completion" {
			cmd.Example = "  source <(kozo completion bash)\n  kozo completion fish > ~/.config/fish/completions/kozo.fish"
		}
		help(cmd, args)
		fmt.Fprintf(cmd.OutOrStdout(), "\nExit status: %s.\n", exitCodes(cmd.Name()))
	})
}

// asksForHelp is for the commands that pass their words on.
func asksForHelp(args []string) bool {
	return len(args) == 1 && (args[0] == "--help" || args[0] == "-h")
}

// withTwoDashes lets every long option be written with one dash, as those of kozo run can.
func withTwoDashes(root *cobra.Command, args []string) []string {
	cmd, _, err := root.Find(args)
	if err != nil || cmd.DisableFlagParsing {
		return args
	}
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	args = slices.Clone(args)
	for i, word := range args {
		if word == "--" {
			break
		}
		if name, _, _ := strings.Cut(word, "="); strings.HasPrefix(name, "-") && cmd.Flags().Lookup(name[1:]) != nil {
			args[i] = "-" + word
		}
	}
	return args
}
