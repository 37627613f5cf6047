package cli

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"kozo/internal/job"
)

// section returns the part of docs/reference.md under a heading.
func section(t *testing.T, heading string) string {
	t.Helper()
	page, err := os.ReadFile("../../docs/reference.md")
	_, text, found := strings.Cut(string(page), "\n## "+heading+"\n")
	if !found {
		t.Fatalf("the reference has no section %q: %v", heading, err)
	}
	text, _, _ = strings.Cut(text, "\n## ")
	return strings.ReplaceAll(text, `\|`, "|")
}

// sameNames checks that two texts have the same matches of a pattern's first group.
func sameNames(t *testing.T, what, pattern, documented, actual string) {
	t.Helper()
	names := func(text string) (all []string) {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
			all = append(all, match[1])
		}
		slices.Sort(all)
		return slices.Compact(all)
	}
	if got, want := names(documented), names(actual); !slices.Equal(got, want) {
		t.Errorf("%s: docs/reference.md has\n%q, and the program\n%q", what, got, want)
	}
}

const optionName = "(?:^|[\\s`])(--?[a-zA-Z][\\w-]*)"

func shownCommands() []*cobra.Command {
	return slices.DeleteFunc(newRoot().Commands(), func(cmd *cobra.Command) bool { return cmd.Hidden })
}

func TestTheReferenceHasEveryCommandAndOption(t *testing.T) {
	table, names := section(t, "Commands"), "| `kozo completion"
	for _, cmd := range shownCommands() {
		names += "| `kozo " + cmd.Name()
		_, row, found := strings.Cut(table, "\n| `kozo "+cmd.Use+"` |")
		if !found || !strings.Contains(cmd.Example, "kozo "+cmd.Name()) {
			t.Errorf("kozo %s lacks its row in the reference, or an example", cmd.Use)
		}
		documented, _, _ := strings.Cut(row, "|")
		switch cmd.Name() {
		case "run", "try":
		case "replay":
			sameNames(t, "replay", optionName, documented, cmd.Long)
		default:
			sameNames(t, cmd.Name(), optionName, documented, cmd.Flags().FlagUsages())
		}
	}
	sameNames(t, "commands", "\\| `kozo (\\w+)", table, names)
	current, _, _ := strings.Cut(job.Usage, "Older spellings")
	sameNames(t, "a job's options", optionName, section(t, "Options of a job")+" --time", current)
}

func TestTheReferenceHasTheExitCodesOfTheHelp(t *testing.T) {
	table := section(t, "Exit status")
	for _, cmd := range shownCommands() {
		var help strings.Builder
		cmd.SetOut(&help)
		if err := cmd.Help(); err != nil {
			t.Fatal(err)
		}
		_, codes, _ := strings.Cut(strings.TrimSuffix(help.String(), ".\n"), "\nExit status: ")
		label := "`" + cmd.Name() + "`"
		if !strings.Contains(table, "| "+label) {
			label = "the others"
		}
		if codes == "" || !strings.Contains(table, "| "+label+" | "+codes) {
			t.Errorf("the help of %s gives %q", cmd.Name(), codes)
		}
	}
}

func TestTheReferenceHasKozosPropertiesAndVariables(t *testing.T) {
	var source strings.Builder
	for _, root := range []string{"..", "../../cmd/kozo"} {
		if err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			if err == nil && strings.HasSuffix(path, ".go") && !strings.Contains(path, "test") {
				var text []byte
				text, err = os.ReadFile(path)
				for line := range strings.Lines(string(text)) {
					if strings.Contains(line, `"kozo.`) || strings.Contains(line, `"KOZO_`) {
						source.WriteString(line)
					}
				}
			}
			return err
		}); err != nil {
			t.Fatal(err)
		}
	}
	sameNames(t, "properties", "[\"`](kozo(?:\\.\\w+){2,})[\"`]", section(t, "Properties"), source.String())
	sameNames(t, "variables", "[\"`](KOZO_\\w+)[\"`]", section(t, "Environment variables"), source.String())
}
