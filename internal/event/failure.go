package event

import (
	"fmt"
	"strings"
)

// Text lays the failure out as plain lines: the summary, then each known detail behind its label.
func (f *Failure) Text() string {
	var text strings.Builder
	text.WriteString(f.Summary)
	for _, detail := range []struct{ label, value string }{
		{"attempt", f.Attempt}, {"command", f.Command}, {"input", f.Input}, {"stderr", f.Stderr},
		{"cause", f.Cause}, {"fix", f.Fix}, {"replay", f.Replay},
	} {
		label := detail.label + ":"
		for line := range strings.Lines(detail.value) {
			fmt.Fprintf(&text, "\n  %-9s%s", label, strings.TrimSuffix(line, "\n"))
			label = ""
		}
	}
	return text.String()
}
