package trial

import (
	"bytes"
	"io"
	"os"
	"regexp"
	"strings"

	"kozo/internal/task"
)

// isFruitlessGrep reports whether a script that uses grep ended as grep does when no line matches.
func isFruitlessGrep(err error) bool {
	facts, ok := task.FactsOf(err)
	if !ok || facts.ExitCode != 1 || facts.Stderr != "" {
		return false
	}
	text := facts.Command
	for _, name := range append([]string{facts.Program}, facts.Args[1:]...) {
		if !strings.HasPrefix(name, "/") {
			name = facts.WorkDir + "/" + name
		}
		if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if file, err := os.Open(name); err == nil {
			start, _ := io.ReadAll(io.LimitReader(file, 16<<10)) // what cannot be read has no grep in it
			file.Close()
			if !bytes.Contains(start, []byte{0}) {
				text += "\n" + string(start)
			}
		}
	}
	return regexp.MustCompile(`\b([efz]?grep|rg)\b`).MatchString(text)
}
