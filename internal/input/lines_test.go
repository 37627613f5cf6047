package input

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"kozo/internal/split"
)

// modelLines is the records of a whole file, with the number of each one's line.
func modelLines(text string, s Settings) (pairs []pair, numbers []int64) {
	ending := regexp.MustCompile(`\r\n|\r|\n`)
	if s.Delimiter != "" {
		ending = regexp.MustCompile(regexp.QuoteMeta(s.Delimiter))
	}
	offset := 0
	for i, at := range append(ending.FindAllStringIndex(text, -1), []int{len(text), len(text)}) {
		line := text[offset:at[0]]
		if offset == 0 {
			line = strings.TrimPrefix(line, "\ufeff")
		}
		if size := int64(len(line) + at[1] - at[0]); size > 0 && (s.MaxLineLength == 0 || size < s.MaxLineLength) {
			pairs, numbers = append(pairs, pair{strconv.Itoa(offset), line}), append(numbers, int64(i+1))
		}
		offset = at[1]
	}
	return pairs, numbers
}

func randomText(random *rand.Rand) (string, Settings) {
	text := jumble(random, 20, "a", "bcd", "\n", "\r", "\r\n", "\ufeff", "\xef", "\x00", "<", "<=", "<=>")
	return text, Settings{Delimiter: []string{"", "", "", "<=>", "\r\n", "a"}[random.IntN(6)]}
}

func TestEverySplitSizeGivesEachLineOnce(t *testing.T) {
	dir := t.TempDir()
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		text, s := randomText(random)
		name := write(t, dir, "in", text)
		want, _ := modelLines(text, s)
		for size := range int64(len(text) + 1) {
			var got []pair
			for _, sp := range plan(t, name, split.Settings{BlockSize: size + 1}) {
				got = append(got, collect(t, s, sp, 1+random.IntN(12))...)
			}
			if !slices.Equal(got, want) {
				t.Fatalf("seed %d: %q in splits of %d gave %q, want %q", seed, text, size+1, got, want)
			}
		}
	}
}

func TestWholeFilesMatchTheModel(t *testing.T) {
	dir := t.TempDir()
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 1))
		text, s := randomText(random)
		s.MaxLineLength = max(random.Int64N(12)-4, 0)
		name := write(t, dir, "in"+[]string{"", "", ".gz", ".bz2", ".snappy"}[seed%5], text)
		want, _ := modelLines(text, s)
		if got := collect(t, s, plan(t, name, split.Settings{})[0], 1+random.IntN(12)); !slices.Equal(got, want) {
			t.Fatalf("seed %d: %q in %s with %+v gave %q, want %q", seed, text, name, s, got, want)
		}
	}
}

func TestNLineGivesEachMapItsLines(t *testing.T) {
	dir := t.TempDir()
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 2))
		text, _ := randomText(random)
		text = "first" + text
		n := 1 + random.IntN(3)
		lines, _ := modelLines(text, Settings{})
		var got [][]pair
		for _, sp := range plan(t, write(t, dir, "in", text), split.Settings{Format: split.NLine, LinesPerMap: n}) {
			got = append(got, collect(t, Settings{Format: NLine}, sp, 7))
		}
		if want := slices.Collect(slices.Chunk(lines, n)); !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("seed %d: %q gave %q, want %q", seed, text, got, want)
		}
	}
}

func TestBzip2SplitsGiveEachLineOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 0))
	text := jumble(random, 600, "a", "bcd", "\n", "\r", "\r\n")
	// Joined files put the ends of blocks at every kind of place in a line.
	dir := t.TempDir()
	var joined []byte
	for part := range slices.Chunk([]byte(text), 7) {
		joined = append(joined, read(t, write(t, dir, "part.bz2", string(part)))...)
	}
	name := write(t, dir, "in.bz2", "")
	overwrite(t, name, string(joined))
	want, _ := modelLines(text, Settings{})
	for _, size := range []int64{31, 100, 500} {
		var got []pair
		for _, sp := range plan(t, name, split.Settings{BlockSize: size}) {
			got = append(got, collect(t, Settings{}, sp, 1+random.IntN(12))...)
		}
		if !slices.EqualFunc(got, want, func(a, b pair) bool { return a.value == b.value }) {
			t.Errorf("splits of %d gave %q, want the values of %q", size, got, want)
		}
	}
}

func TestLineNumbers(t *testing.T) {
	dir := t.TempDir()
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 4))
		text, s := randomText(random)
		name := write(t, dir, "in", text)
		next := int64(1)
		for _, sp := range plan(t, name, split.Settings{BlockSize: 1 + random.Int64N(20)}) {
			n := int64(len(collect(t, s, sp, chunkSize)))
			first, last, err := Lines(t.Context(), resolver, s, sp)
			if n == 0 && !errors.Is(err, ErrNoLines) || n > 0 && (err != nil || first != next || last != next+n-1) {
				t.Fatalf("seed %d: %v has lines %d to %d (%v), want %d from %d", seed, sp, first, last, err, n, next)
			}
			if _, line, err := LineOf(t.Context(), resolver, s, sp, n); n > 0 && (err != nil || line != last) {
				t.Fatalf("seed %d: the last record of %v is on line %d (%v), want %d", seed, sp, line, err, last)
			}
			next += n
		}
		s.MaxLineLength = 4
		_, numbers := modelLines(text, s)
		whole := plan(t, name, split.Settings{})[0]
		for i, want := range numbers {
			if _, line, err := LineOf(t.Context(), resolver, s, whole, int64(i+1)); err != nil || line != want {
				t.Fatalf("seed %d: record %d is on line %d (%v), want %d", seed, i+1, line, err, want)
			}
		}
	}
}

func TestLineNumbersOfCombinedFiles(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "a", "1\n2\n")
	second := write(t, dir, "b.gz", "3\n4\n")
	sp := plan(t, dir, split.Settings{Format: split.Combine})[0]
	uri, line, err := LineOf(t.Context(), resolver, Settings{}, sp, 4)
	if got := fmt.Sprint(uri, " ", line, err); got != "file:"+second+" 2 <nil>" {
		t.Errorf("record 4 is at %s", got)
	}
	if _, _, err := LineOf(t.Context(), resolver, Settings{}, sp, 5); !errors.Is(err, ErrNoLines) {
		t.Errorf("a record past the end: %v", err)
	}
	if _, _, err := Lines(t.Context(), resolver, Settings{}, sp); !errors.Is(err, ErrNoLines) {
		t.Errorf("the lines of two files: %v", err)
	}
}
