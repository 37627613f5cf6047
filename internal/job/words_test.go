package job

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"kozo/internal/javatext/javatest"
)

func TestSplitCommand(t *testing.T) {
	got := splitCommand(`m one  'two words' "it's" a\ b $HOME '' x'y'z | >f	tab "open`)
	want := []string{"m", "one", "two words", "it's", `a\`, "b", "$HOME", "x", "y", "z", "|", ">f\ttab", "open"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWordsAgainstHadoop(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var questions [][]string
	for range 5000 {
		text := make([]byte, random.IntN(12))
		for i := range text {
			text[i] = "ab \t'\"\\{},"[random.IntN(10)]
		}
		questions = append(questions, []string{"command", string(text)}, []string{"paths", string(text)})
	}
	splitters := map[string]func(string) []string{"command": splitCommand, "paths": splitOutsideBraces}
	for i, want := range javatest.Ask(t, questions) {
		if got := strings.Join(splitters[questions[i][0]](questions[i][1]), "\n"); got != want {
			t.Fatalf("%q: got %q, Hadoop says %q", questions[i], got, want)
		}
	}
}

func FuzzWords(f *testing.F) {
	f.Add(`sh -c 'a "b" | c'`, `d/{a,b}\,%2C#`)
	f.Fuzz(func(t *testing.T, a, b string) {
		words := splitCommand(a)
		bare := strings.NewReplacer(" ", "", "'", "", `"`, "")
		if slices.Contains(words, "") || bare.Replace(strings.Join(words, "")) != bare.Replace(a) {
			t.Errorf("%q is split into %q", a, words)
		}
		if got := splitEscaped(joinEscaped([]string{a, b})); !slices.Equal(got, []string{a, b}) {
			t.Errorf("the paths %q and %q come back as %q", a, b, got)
		}
		if file := (Shipped{Source: a, Name: b}); parseShipped(formatShipped([]Shipped{file})) != file {
			t.Errorf("%+v does not come back", file)
		}
	})
}
