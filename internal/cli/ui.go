package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"kozo/internal/web"
)

func uiCommand() *cobra.Command {
	var port uint16
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "ui [JOB...]",
		Short: "Serve web pages for running and finished jobs",
		Long: `Serve web pages on this machine's loopback address, until interrupted. Jobs' tracking URLs work meanwhile.

The list shows kozo's own jobs, or else each JOB: a folder of histories of any Hadoop version, a history file,
a job id or an output folder.`,
		Example:           "  kozo ui\n  kozo ui histories --port 8080",
		ValidArgsFunction: completeJob,
		RunE: func(cmd *cobra.Command, args []string) error {
			library, err := web.ReadLibrary(cmd.Context(), args)
			if err != nil && len(library) == 0 {
				return err
			}
			reportError(cmd.ErrOrStderr(), err) // The files that can be read are still served.
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			return web.Serve(ctx, library, int(port), func(url string) {
				if asJSON {
					_ = json.NewEncoder(cmd.OutOrStdout()).Encode(map[string]string{"url": url}) // Nobody is reading.
				} else {
					fmt.Fprintf(cmd.OutOrStdout(), "Open %s\nCtrl-C ends it.\n", url)
				}
			})
		},
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "the `PORT` to listen on (default 50030 if it is free)")
	addJSONFlag(cmd, &asJSON)
	return cmd
}
