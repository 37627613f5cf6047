package input

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"kozo/internal/problem"
	"kozo/internal/split"
)

func TestEverySplitSizeGivesEachElementOnce(t *testing.T) {
	dir := t.TempDir()
	for seed := range uint64(16) {
		random := rand.New(rand.NewPCG(seed, 5))
		var text string
		var want []pair
		for range 4 {
			element := "<p>" + jumble(random, 4, "a", "\n", "é", "<b>", "</q>") + "</p>"
			text += jumble(random, 2, " ", "<hr/>") + element
			want = append(want, pair{key: element})
		}
		name := write(t, dir, "in", text)
		for size := range int64(len(text)) {
			var got []pair
			for _, sp := range plan(t, name, split.Settings{BlockSize: size + 1}) {
				got = append(got, collect(t, xml("<p>", "</p>", seed%2 == 0), sp, 1+random.IntN(12))...)
			}
			if !slices.Equal(got, want) {
				t.Fatalf("seed %d: %q in splits of %d gave %q", seed, text, size+1, got)
			}
		}
	}
}

func TestBadMarksAreExplained(t *testing.T) {
	for want, s := range map[string]Settings{
		"stream.recordreader.begin": xml("", "</p>", false),
		"stream.recordreader.end":   xml("<p>", "", false),
		"missing closing )":         xml("<p(", "</p>", true),
		"matches empty text":        xml("<p>", "x*", true),
	} {
		if err := s.Check(); !strings.Contains(fmt.Sprint(err), want) || problem.FixOf(err) == "" {
			t.Errorf("got %v, want %q and a fix", err, want)
		}
	}
}
