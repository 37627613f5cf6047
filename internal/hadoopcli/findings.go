package hadoopcli

import (
	"regexp"
	"strings"

	"kozo/internal/printable"
)

// logFindings logs each line of the doctor's findings as a record of its own. Clients look for some phrases anywhere
// in the log, and a finding may quote users' keys and errors, so such a phrase gets a hyphen for its first space.
func logFindings(findings []string) {
	for _, finding := range findings {
		parsed := regexp.MustCompile(`(?i)running job|submitted application|tracking url|url to track|task id|output directory|` +
			`map +\d+% +reduce|(counters|output): |valid jar`)
		finding = parsed.ReplaceAllStringFunc(finding, func(phrase string) string { return strings.Replace(phrase, " ", "-", 1) })
		for line := range strings.SplitSeq(finding, "\n") {
			logLine("INFO", "kozo.Doctor", printable.Line(line))
		}
	}
}
