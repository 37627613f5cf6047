package cli

import (
	"github.com/spf13/cobra"

	"kozo/internal/hadoopcli"
)

func hadoopCommand() *cobra.Command {
	return &cobra.Command{
		Use:                   "hadoop COMMAND...",
		Short:                 "Behave as the hadoop, hdfs, mapred and yarn commands",
		DisableFlagParsing:    true,
		Long:                  "Takes the commands of all four, and kozo hadoop help lists them. kozo shim makes them programs of their own.",
		Example:               "  kozo hadoop jar hadoop-streaming.jar -input in -output out -mapper cat\n  kozo hadoop job -list",
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if asksForHelp(args) {
				return cmd.Help()
			}
			return exit(hadoopcli.Main("hadoop", args))
		},
	}
}
