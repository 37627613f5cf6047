package split

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"
)

func TestVerifyAllowsOnlyAppends(t *testing.T) {
	text := strings.Repeat("a", 3*sampleSize)
	edit := func(at int) string { return text[:at] + "b" + text[at+1:] }
	planned := time.Unix(1e9, 0)
	for _, c := range []struct {
		name, text       string
		renamed, retimed bool
		want             string
	}{
		{name: "untouched", text: text},
		{name: "appended", text: text + "b", retimed: true},
		{name: "exact copy", text: text, renamed: true},
		{name: "shortened", text: text[1:], want: "shrank from 12288 to 12287 bytes"},
		{name: "edited", text: edit(sampleSize), retimed: true, want: "was rewritten"},
		{name: "edited with the time restored", text: edit(0), want: "was rewritten"},
		{name: "longer with a new head", text: edit(sampleSize-1) + "b", retimed: true, want: "was rewritten"},
		{name: "longer with a new tail", text: edit(2*sampleSize) + "b", retimed: true, want: "was rewritten"},
		{name: "replaced by a longer file", text: edit(sampleSize) + "b", renamed: true, want: "was replaced by another file"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFolder(t, nil)
			must(t, os.WriteFile(f.path("a"), []byte(text), 0o600))
			must(t, os.Chtimes(f.path("a"), planned, planned))
			splits, err := Plan(t.Context(), f, []string{"a"}, Settings{})
			must(t, err)

			written := f.path("a")
			if c.renamed {
				written = f.path("new")
			}
			must(t, os.WriteFile(written, []byte(c.text), 0o600))
			if !c.retimed {
				must(t, os.Chtimes(written, planned, planned))
			}
			must(t, os.Rename(written, f.path("a")))

			loc, _ := f.Resolve(t.Context(), "a")
			err = splits[0].Pieces[0].Verify(t.Context(), loc)
			if c.want == "" && err != nil || c.want != "" && (!errors.Is(err, ErrChanged) || !strings.HasSuffix(err.Error(), c.want)) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}
