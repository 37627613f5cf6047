package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"kozo/internal/hadoopcli"
	"kozo/internal/shim"
	"kozo/internal/show"
)

func shimCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "shim DIR",
		Short: "Write a Hadoop-shaped folder whose commands run kozo",
		Long: `Writes bin/hadoop, hdfs, mapred and yarn as links to this program, and a placeholder streaming jar,
so that scripts, mrjob and luigi run unchanged. It replaces nothing but an earlier shim.`,
		Args:    cobra.ExactArgs(1),
		Example: `  eval "$(kozo shim ~/hadoop)"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			program, err := os.Executable()
			if err != nil {
				return err
			}
			layout := shim.Layout{Commands: hadoopcli.Commands(), Scripts: hadoopcli.Scripts(), Version: hadoopcli.HadoopVersion}
			if err := shim.Write(dir, program, layout); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "export HADOOP_HOME=%s\nexport PATH=\"$HADOOP_HOME/bin:$PATH\"\n", show.Command(dir))
			return nil
		},
	}
}
