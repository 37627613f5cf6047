package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"kozo/internal/fsshell"
)

func fsCommand() *cobra.Command {
	return &cobra.Command{
		Use:                   "fs -VERB ARGUMENTS...",
		Short:                 "List, copy and remove files on the local disk, HDFS and S3",
		DisableFlagParsing:    true,
		Long:                  "The verbs are those of hadoop fs, and kozo fs -help lists them. A bare path is local, and is removed or moved only\nwhen written as file://.",
		Example:               "  kozo fs -ls hdfs:///logs\n  kozo fs -put access.log s3://bucket/logs/",
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if asksForHelp(args) {
				return cmd.Help()
			}
			dir, err := os.Getwd()
			if err != nil {
				return err
			}
			return exit(fsshell.Run(cmd.Context(), fsshell.Options{
				Native: true, Dir: dir, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
				Log: func(_, message string) { fmt.Fprintln(os.Stderr, "kozo:", message) },
			}, args))
		},
	}
}
