package manual_test

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var (
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	inlineCode  = regexp.MustCompile("`[^`]*`")
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func (p page) links() []string {
	var targets []string
	for _, match := range link.FindAllStringSubmatch(inlineCode.ReplaceAllString(p.prose, ""), -1) {
		if !strings.Contains(match[1], "://") {
			targets = append(targets, match[1])
		}
	}
	return targets
}

// anchors names the headings as GitHub does.
func (p page) anchors() []string {
	var anchors []string
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(p.prose, -1) {
		anchor := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
		if seen[anchor]++; seen[anchor] > 1 {
			anchor += "-" + strconv.Itoa(seen[anchor]-1)
		}
		anchors = append(anchors, anchor)
	}
	return anchors
}

func TestLinks(t *testing.T) {
	eachPage(t, func(t *testing.T, p page) {
		for _, target := range p.links() {
			file, anchor, _ := strings.Cut(target, "#")
			name := p.name
			if file != "" {
				name = path.Join(path.Dir(p.name), file)
			}
			if _, err := fs.Stat(project, name); err != nil {
				t.Errorf("%s: %v", target, err)
			} else if anchor != "" && !slices.Contains(readPage(t, name).anchors(), anchor) {
				t.Errorf("%s: no such heading", target)
			}
		}
	})
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	links := readPage(t, "README.md").links()
	for _, name := range glob(t, "docs/*.md") {
		if !slices.Contains(links, name) {
			t.Errorf("README.md has no link to %s", name)
		}
	}
}

var (
	comment  = regexp.MustCompile(` +#.*`)
	tableRow = regexp.MustCompile(`(?m)^\|.*`)
	figure   = regexp.MustCompile(`\d+([.,]\d+)*`)
)

// A translation cannot be checked, but its commands, links and figures can.
func TestTheJapaneseReadmeKeepsUp(t *testing.T) {
	facts := func(name string) []string {
		p := readPage(t, name)
		facts := slices.DeleteFunc(p.links(), func(target string) bool { return strings.HasPrefix(target, "README") })
		for _, b := range p.blocks {
			facts = append(facts, comment.ReplaceAllString(b.text, ""))
		}
		for _, row := range tableRow.FindAllString(p.prose, -1) {
			facts = append(facts, figure.FindAllString(row, -1)...)
		}
		slices.Sort(facts)
		return facts
	}
	if english, japanese := facts("README.md"), facts("README.ja.md"); !slices.Equal(english, japanese) {
		t.Errorf("README.md has\n%q\nREADME.ja.md has\n%q", english, japanese)
	}
}
