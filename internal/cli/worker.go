package cli

import (
	"github.com/spf13/cobra"

	"kozo/internal/engine"
)

func workerCommand() *cobra.Command {
	var key, ticket string
	cmd := &cobra.Command{
		Use:    "worker",
		Short:  "Run a cluster job's tasks; `kozo run --on` starts this on each node",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE:   func(*cobra.Command, []string) error { return engine.Work(key, ticket) },
	}
	cmd.Flags().StringVar(&key, "key", "", "speak on stdin and stdout to the coordinator with this public `KEY`")
	cmd.Flags().StringVar(&ticket, "ticket", "", "dial the coordinator that wrote this `FILE`")
	cmd.MarkFlagsOneRequired("key", "ticket")
	cmd.MarkFlagsMutuallyExclusive("key", "ticket")
	return cmd
}
