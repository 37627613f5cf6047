package cli

import (
	"github.com/spf13/cobra"

	"kozo/internal/hadoopcli"
)

func hadoopCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "hadoop COMMAND...",
		Short:              "Behave as the hadoop, hdfs, mapred and yarn commands",
		DisableFlagParsing: true,
		RunE:               func(_ *cobra.Command, args []string) error { return exit(hadoopcli.Main("hadoop", args)) },
	}
}
