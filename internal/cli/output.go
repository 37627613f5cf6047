package cli

import (
	"encoding/json"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"kozo/internal/printable"
)

func addJSONFlag(cmd *cobra.Command, asJSON *bool) {
	cmd.Flags().BoolVar(asJSON, "json", false, "print JSON")
}

// answer prints a command's result, as JSON or by printText, in a form that is safe for a terminal.
func answer(stdout io.Writer, asJSON bool, result any, printText func(io.Writer)) error {
	out := printable.NewWriter(stdout)
	if asJSON {
		return printJSON(out, result)
	}
	printText(out)
	return out.Flush()
}

func printJSON(out *printable.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	return out.Flush()
}

func newTable(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0) }
