// Package manual_test keeps the manual true: it runs the examples and the pages' commands, and follows their links.
// docs/contributing.md says how a page marks its blocks of code.
package manual_test

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"kozo/test/kozotest"
)

func TestMain(m *testing.M) { kozotest.Main(m) }

var project = os.DirFS("../..")

const notRun = "not-run"

// A page is a Markdown file, taken apart.
type page struct {
	name   string // from the project's root
	prose  string // all but the blocks
	blocks []block
}

// A block is fenced code. The word after its language, if any, is notRun or the file that it quotes.
type block struct {
	language, mark, text string
}

var fenced = regexp.MustCompile("(?ms)^ *```(\\w*) ?([^\n]*)\n(.*?)^ *```$")

func readPage(t *testing.T, name string) page {
	t.Helper()
	text := read(t, name)
	p := page{name: name, prose: fenced.ReplaceAllString(text, "")}
	for _, match := range fenced.FindAllStringSubmatch(text, -1) {
		p.blocks = append(p.blocks, block{language: match[1], mark: match[2], text: match[3]})
	}
	return p
}

// eachPage runs a parallel subtest for every page.
func eachPage(t *testing.T, check func(*testing.T, page)) {
	t.Parallel()
	for _, name := range append(glob(t, "README*.md"), glob(t, "docs/*.md")...) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(t, readPage(t, name))
		})
	}
}

// A command is shell text, and what the page shows it to print.
type command struct {
	text, prints string
}

// prompted matches a command with its continued lines.
var prompted = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*\n)`)

// commands returns the whole of an sh block, or each command of a console block.
func (b block) commands() []command {
	var commands []command
	switch b.language {
	case "sh", "bash", "shell":
		commands = append(commands, command{text: b.text})
	case "console":
		printed := prompted.Split(b.text, -1)
		for i, match := range prompted.FindAllStringSubmatch(b.text, -1) {
			commands = append(commands, command{text: match[1], prints: printed[i+1]})
		}
	}
	for i := range commands {
		// The sandbox has the same program, already built.
		commands[i].text = strings.ReplaceAll(commands[i].text, "go run ./cmd/kozo ", "kozo ")
	}
	return commands
}

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := fs.ReadFile(project, name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	names, err := fs.Glob(project, pattern)
	if len(names) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return names
}
