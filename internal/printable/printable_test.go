package printable

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func through(t *testing.T, text string, chunk int) string {
	t.Helper()
	var out strings.Builder
	w := NewWriter(&out)
	for ; text != ""; text = text[min(chunk, len(text)):] {
		if _, err := w.Write([]byte(text[:min(chunk, len(text))])); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestEscapes(t *testing.T) {
	const text = "象\x1b[2J\r\t\u009b\u202e\xff\n\xe8\xb1"
	if got, want := Line(text), `象\x1b[2J\r\t\u009b\u202e\xff\n\xe8\xb1`; got != want {
		t.Errorf("Line gives %s, want %s", got, want)
	}
	if got, want := through(t, text, 1), `象\x1b[2J\r`+"\t"+`\u009b\u202e\xff`+"\n"+`\xe8\xb1`; got != want {
		t.Errorf("Writer gives %s, want %s", got, want)
	}
}

func TestRandomText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "\\", "\x00", "\x1b", "\x7f", "\n", "\xc2", "\x9b", "é", "象", "🐘", "\xf0\x9f", "\u2066"}
	for range 2000 {
		text := ""
		for range random.IntN(12) {
			text += pieces[random.IntN(len(pieces))]
		}
		shown := through(t, text, 1+random.IntN(4))
		if shown != through(t, text, 100) || !utf8.ValidString(shown) ||
			strings.ContainsFunc(shown, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
			t.Fatalf("%q is shown as %q", text, shown)
		}
		want := strings.ToValidUTF8(text, "")
		encoded, _ := json.Marshal(want)
		var got string
		if err := json.Unmarshal([]byte(through(t, string(encoded), 3)), &got); err != nil || got != want {
			t.Fatalf("JSON of %q comes back as %q: %v", want, got, err)
		}
	}
}
