package kozotest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// raceOptions is the variable that sends each process's reports to a file. Many races would otherwise go unseen: a
// test may expect a failure, kill the process or not read its stderr. It also saves the second's sleep at exit.
func raceOptions(dir string) string {
	return fmt.Sprintf(`GORACE=atexit_sleep_ms=0 log_path="%s"`, filepath.Join(dir, "report"))
}

// raceReports returns all that the detector has written under raceOptions.
func raceReports(dir string) string {
	var all strings.Builder
	entries, _ := os.ReadDir(dir) // Main has made it
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "report.") {
			text, _ := os.ReadFile(filepath.Join(dir, entry.Name())) // its name is proof enough
			fmt.Fprintf(&all, "%s:\n%s", entry.Name(), text)
		}
	}
	return all.String()
}
