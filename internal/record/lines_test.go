package record

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"
)

func TestReadLinesEndsLinesAsHadoopDoes(t *testing.T) {
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 0))
		text := make([]byte, r.IntN(40))
		for i := range text {
			text[i] = "aab\r\n"[r.IntN(5)]
		}
		want := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
		if want != "" && !strings.HasSuffix(want, "\n") {
			want += "\n"
		}
		var got string
		err := ReadLines(iotest.DataErrReader(strings.NewReader(string(text))), make([]byte, 1+r.IntN(12)), 40, func(lines []byte) error {
			if lines[len(lines)-1] != '\n' {
				t.Fatalf("%q is not whole lines", lines)
			}
			got += string(lines)
			return nil
		})
		if err != nil || got != want {
			t.Fatalf("%q gave %q, error %v, want %q", text, got, err, want)
		}
	}
}

func TestReadLinesLimitsALine(t *testing.T) {
	for length, want := range map[int]error{100: nil, 101: ErrTooLong} {
		text := "a\n" + strings.Repeat("x", length) + "\n"
		if err := ReadLines(strings.NewReader(text), make([]byte, 16), 100, func([]byte) error { return nil }); !errors.Is(err, want) {
			t.Errorf("a line of %d bytes gave %v, want %v", length, err, want)
		}
	}
}

func TestCut(t *testing.T) {
	for _, c := range []struct {
		fields           Fields
		line, key, value string
		found            bool
	}{
		{Fields{"\t", 1}, "a\tb\tc", "a", "b\tc", true},
		{Fields{"\t", 2}, "a\tb\tc", "a\tb", "c", true},
		{Fields{"\t", 2}, "a\tb", "a\tb", "", false},
		{Fields{"::", 2}, "a:::b::", "a:::b", "", true},
	} {
		if key, value, found := c.fields.Cut([]byte(c.line)); string(key) != c.key || string(value) != c.value || found != c.found {
			t.Errorf("%v cut %q into %q, %q, %v", c.fields, c.line, key, value, found)
		}
	}
}
