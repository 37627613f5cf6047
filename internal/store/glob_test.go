package store_test

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"strings"
	"testing"

	"kozo/internal/store"
	"kozo/internal/store/local"
)

func TestGlob(t *testing.T) {
	top := store.Location{Store: local.New(), Root: store.LocalRoot, Path: t.TempDir()}
	for _, name := range []string{".h", "a", "a}", "b-", "d/x", "d/e/x", "run [2]/in", "s*", "é"} {
		file := top.Join(name).Path
		if err := errors.Join(os.MkdirAll(path.Dir(file), 0o777), os.WriteFile(file, nil, 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	for pattern, want := range map[string]string{
		"*":                           ".h,a,a},b-,d,run [2],s*,é",
		"?":                           "a,d,é",
		"[!a]":                        "d,é",
		"[^a-d]":                      "é",
		`b[a\-c]`:                     "b-",
		"**/x":                        "d/x",
		"a/*":                         "",
		"none/*":                      "",
		"{d/x,a,none}":                "a,d/x",
		"{a,{s?,d/e}}":                "a,d/e,s*",
		"{a,d/../a}":                  "a,a",
		"{no/ne,none}":                "",
		"a{,}}":                       "a}",
		`s\*`:                         "s*",
		"run [2]/*":                   "run [2]/in",
		"run [2]":                     "",
		"none":                        "missing",
		"a/x":                         "missing",
		`none\*`:                      "missing",
		"[a":                          "illegal",
		"{a":                          "illegal",
		"[z-a]":                       "illegal",
		strings.Repeat("{a/,b/}", 30): "illegal",
	} {
		loc := top
		loc.Path += "/" + pattern
		matches, err := store.Glob(t.Context(), loc)
		var names []string
		for _, m := range matches {
			names = append(names, strings.TrimPrefix(m.Location.Path, top.Path+"/"))
		}
		got := strings.Join(names, ",")
		if errors.Is(err, fs.ErrNotExist) {
			got = "missing"
		} else if err != nil {
			got, _, _ = strings.Cut(err.Error(), " ")
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}

// Without braces, Hadoop's patterns mean what Go's do.
func TestNameMatcherAgreesWithPathMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(parts ...string) (text string) {
		for range random.IntN(5) {
			text += parts[random.IntN(len(parts))]
		}
		return text
	}
	for range 5000 {
		pattern := pick("a", "b", ".", "$", "(", "+", "^", "\n", "*", "?", "[ab]", "[^a]", "[*-.]", `\*`, `\a`)
		name := pick("a", "b", ".", "$", "(", "+", "^", "\n", "*")
		matches, err := store.NameMatcher(pattern)
		if err != nil {
			t.Fatal(err)
		}
		if want, _ := path.Match(pattern, name); matches(name) != want {
			t.Errorf("%q on %q: want %v", pattern, name, want)
		}
	}
}
