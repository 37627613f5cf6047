package output

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"kozo/internal/codec"
	"kozo/internal/plaintext"
	"kozo/internal/record"
	"kozo/internal/seqfile"
	"kozo/internal/store"
)

var tab = record.Fields{Separator: "\t", Keys: 1}

// memoryDraft holds files in memory, or fails as it is told to.
type memoryDraft struct {
	store.Draft
	files                         map[string]*memoryFile
	createErr, writeErr, closeErr error
	discard                       bool
}

type memoryFile struct {
	draft     *memoryDraft
	data      []byte
	lastWrite []byte
	closes    int
}

func (d *memoryDraft) Create(_ context.Context, name string) (io.WriteCloser, error) {
	if d.createErr != nil {
		return nil, d.createErr
	}
	d.files = map[string]*memoryFile{name: {draft: d}}
	return d.files[name], nil
}

func (f *memoryFile) Write(p []byte) (int, error) {
	if f.draft.writeErr != nil {
		return 0, f.draft.writeErr
	}
	if f.lastWrite = p; !f.draft.discard {
		f.data = append(f.data, p...)
	}
	return len(p), nil
}

func (f *memoryFile) Close() error {
	f.closes++
	return f.draft.closeErr
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func start(tb testing.TB, s Settings) (*Writer, *memoryDraft) {
	draft := new(memoryDraft)
	w, err := NewWriter(tb.Context(), s, draft, 7)
	check(tb, err)
	return w, draft
}

func TestFormats(t *testing.T) {
	for _, c := range []struct {
		settings   Settings
		name, text string
	}{
		{Settings{Separator: "\t"}, "part-00007", "a\t1\nb\t2\t3\nc\t\n"},
		{Settings{Separator: ", ", Lazy: true}, "part-00007", "a, 1\nb, 2\t3\nc, \n"},
		{Settings{Codec: codec.Snappy}, "part-00007.snappy", "a1\nb2\t3\nc\n"},
		{Settings{Format: SequenceFile}, "part-00007", "a\t1\nb\t2\t3\nc\t\n"},
		{Settings{Format: SequenceFile, Codec: codec.Gzip, Compression: seqfile.Block}, "part-00007", "a\t1\nb\t2\t3\nc\t\n"},
	} {
		w, draft := start(t, c.settings)
		check(t, w.Add([]byte("a"), []byte("1")))
		check(t, w.AddLines([]byte("b\t2\t3\nc\n"), tab))
		check(t, w.Close())
		check(t, w.Close())
		file := draft.files[c.name]
		if file == nil {
			t.Fatalf("%+v: made %v", c.settings, slices.Collect(maps.Keys(draft.files)))
		}
		var text strings.Builder
		check(t, plaintext.Copy(&text, c.name, bytes.NewReader(file.data), int64(len(file.data))))
		if text.String() != c.text || w.Records() != 3 || w.Bytes() != int64(len(file.data)) || file.closes != 1 {
			t.Errorf("%+v: %q, %d records, %d bytes, %d closes", c.settings, &text, w.Records(), w.Bytes(), file.closes)
		}
		if err := w.Add(nil, nil); !errors.Is(err, fs.ErrClosed) {
			t.Errorf("%+v: Add after Close: %v", c.settings, err)
		}
	}
}

func TestWhenAFileIsMade(t *testing.T) {
	for _, c := range []struct {
		settings Settings
		lines    string
		files    int
	}{{Settings{}, "", 1}, {Settings{Lazy: true}, "", 0}, {Settings{Lazy: true}, "\n", 1}, {Settings{Format: Null}, "\n\n", 0}} {
		w, draft := start(t, c.settings)
		check(t, w.AddLines([]byte(c.lines), tab))
		check(t, w.Close())
		if len(draft.files) != c.files || w.Records() != int64(len(c.lines)) {
			t.Errorf("%+v: %d files, %d records", c.settings, len(draft.files), w.Records())
		}
	}
}

func TestFailuresReachClose(t *testing.T) {
	full := errors.New("no space")
	for _, s := range []Settings{{}, {Codec: codec.Gzip}, {Codec: codec.Zstd}, {Format: SequenceFile, Codec: codec.Lz4, Compression: seqfile.Block}} {
		for _, draft := range []*memoryDraft{{createErr: full}, {writeErr: full}, {closeErr: full}} {
			s.Lazy = true
			w, err := NewWriter(t.Context(), s, draft, 0)
			check(t, err)
			_ = w.Add([]byte("k"), nil)
			if err := w.Close(); !errors.Is(err, full) || !strings.Contains(err.Error(), "part-00000") {
				t.Errorf("%+v, %+v: %v", s, draft, err)
			}
		}
	}
}

func randomLines(random *rand.Rand, separator string) []byte {
	// Most of these bytes differ from a separator or the line feed by one bit.
	filler := strings.Repeat("ab\x00\x08\x0b\x89\x8a\xac\xff", 8000)
	longest := []int{1, 4, 12, 70, 300, 70_000}[random.IntN(6)]
	bareOneIn := []int{1, 2, 300, 1 << 30}[random.IntN(4)]
	var lines []byte
	for size := []int{1, 200, 700, 2000, 5000, 150_000}[random.IntN(6)]; len(lines) < size; lines = append(lines, '\n') {
		fields := 1
		if random.IntN(bareOneIn) != 0 {
			fields += 1 + random.IntN(3)
		}
		for field := range fields {
			if field > 0 {
				lines = append(lines, separator...)
			}
			lines = append(lines, filler[random.IntN(9):][:random.IntN(longest)]...)
		}
	}
	return lines
}

func TestAddLinesIsOneRecordForEachLine(t *testing.T) {
	for seed := range uint64(250) {
		random := rand.New(rand.NewPCG(seed, 0))
		separators := []string{"\t", "\t", "\t", "\t", ",", "\x00", "::", "\x89", "\n", ""}
		fields := record.Fields{Separator: separators[random.IntN(len(separators))], Keys: 1 + random.IntN(6)/5}
		s := Settings{Separator: fields.Separator}
		if random.IntN(8) == 0 {
			s.Separator = "="
		}
		w, draft := start(t, s)
		var want []byte
		var count int64
		for range 3 {
			lines := randomLines(random, fields.Separator)
			check(t, w.AddLines(lines, fields))
			for line := range bytes.Lines(lines) {
				key, value, _ := fields.Cut(line[:len(line)-1])
				want = append(append(append(append(want, key...), s.Separator...), value...), '\n')
				count++
			}
		}
		check(t, w.Close())
		if got := draft.files["part-00007"].data; !bytes.Equal(got, want) || w.Records() != count {
			t.Fatalf("seed %d: %d bytes and %d records, want %d and %d", seed, len(got), w.Records(), len(want), count)
		}
	}
}

func TestReadyLinesAreNotCopied(t *testing.T) {
	for _, line := range []string{"key\t123\n", "key\t" + strings.Repeat("v", 95) + "\n"} {
		w, draft := start(t, Settings{Separator: "\t"})
		lines := bytes.Repeat([]byte(line), 10_001)
		check(t, w.AddLines(lines, tab))
		if written := draft.files["part-00007"].lastWrite; len(written) != len(lines) || &written[0] != &lines[0] {
			t.Errorf("lines of %d bytes were copied or divided", len(line))
		}
		check(t, w.Close())
	}
}

func BenchmarkAddLines(b *testing.B) {
	for _, mean := range []int{8, 24, 40, 60, 100} {
		for name, separator := range map[string]byte{"ready": '\t', "bare": ' '} {
			b.Run(fmt.Sprint(name, "/", mean), func(b *testing.B) {
				random := rand.New(rand.NewPCG(1, 2))
				var lines []byte
				for len(lines) < 512<<10 {
					line := bytes.Repeat([]byte("x"), mean-4+random.IntN(7))
					line[min(len(line)-2, 10)] = separator
					lines = append(append(lines, line...), '\n')
				}
				w, draft := start(b, Settings{Separator: "\t"})
				draft.discard = true
				b.SetBytes(int64(len(lines)))
				for b.Loop() {
					check(b, w.AddLines(lines, tab))
				}
				check(b, w.Close())
			})
		}
	}
}
