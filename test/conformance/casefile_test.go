package conformance

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// A caseFile is a description and then cases, each of them:
//
//	=== name
//	shell lines
//	--- want
//	what those lines printed under real Hadoop
type caseFile struct {
	description string
	cases       []testCase
}

type testCase struct{ name, script, want string }

func readCases(t *testing.T, path string) caseFile {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	sections := strings.Split(string(text), "\n=== ")
	file := caseFile{description: sections[0]}
	for _, section := range sections[1:] {
		name, body, _ := strings.Cut(section, "\n")
		script, want, _ := strings.Cut(body, "\n--- want\n")
		file.cases = append(file.cases, testCase{name, oneFinalNewline(script), oneFinalNewline(want)})
	}
	if len(file.cases) == 0 {
		t.Fatalf("%s has no cases", path)
	}
	return file
}

func (f caseFile) String() string {
	var text strings.Builder
	text.WriteString(f.description)
	for _, c := range f.cases {
		fmt.Fprintf(&text, "\n=== %s\n%s--- want\n%s", c.name, c.script, c.want)
	}
	return text.String()
}

func oneFinalNewline(s string) string { return strings.TrimRight(s, "\n") + "\n" }
