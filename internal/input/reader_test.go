package input

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"kozo/internal/problem"
	"kozo/internal/seqfile"
	"kozo/internal/split"
)

func wholeReader(t *testing.T, s Settings, name string) *Reader {
	return NewReader(resolver, s, plan(t, name, split.Settings{})[0])
}

func TestOnlyCleanLargeChunksAreSpliced(t *testing.T) {
	clean := strings.Repeat("1234567\n", chunkSize/8)
	dirty := strings.Repeat("123456\r\n", chunkSize/8)
	var w splicer
	r := wholeReader(t, Settings{}, write(t, t.TempDir(), "in", clean+dirty+clean+"end"))
	must(t, r.Feed(t.Context(), &w, true, "\t"))
	if want := clean + strings.ReplaceAll(dirty, "\r", "") + clean + "end\n"; w.String() != want || w.spliced != 2*chunkSize {
		t.Errorf("fed %d bytes and spliced %d, want %d and %d", w.Len(), w.spliced, len(want), 2*chunkSize)
	}
}

func TestLongLinesAreNotHeldNeedlessly(t *testing.T) {
	long := strings.Repeat("x", 32*chunkSize)
	name := write(t, t.TempDir(), "in", "a\n"+long+"\r\nb")
	for want, s := range map[int]Settings{len(long) + 5: {MaxRecord: 100}, 4: {MaxRecord: 100, MaxLineLength: 50}} {
		r, fed := wholeReader(t, s, name), 0
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		must(t, r.Feed(t.Context(), writerFunc(func(p []byte) error { fed += len(p); return nil }), true, ""))
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; fed != want || allocated > 4*chunkSize {
			t.Errorf("%+v: fed %d bytes, want %d, and allocated %d", s, fed, want, allocated)
		}
	}
}

func TestRecordOverTheLimitIsRefused(t *testing.T) {
	name := write(t, t.TempDir(), "in", "a\n<p>"+strings.Repeat("x", 2*chunkSize)+"</p>")
	for _, s := range []Settings{{}, xml("<p>", "</p>", false)} {
		s.MaxRecord = 2*chunkSize + 7
		must(t, wholeReader(t, s, name).Feed(t.Context(), io.Discard, false, "\t"))
		s.MaxRecord--
		err := wholeReader(t, s, name).Feed(t.Context(), io.Discard, false, "\t")
		if !strings.Contains(fmt.Sprint(err), name+": the record at offset 2 is longer") || problem.FixOf(err) == "" {
			t.Errorf("%+v: %v", s, err)
		}
	}
}

func TestCallersErrorsPassThrough(t *testing.T) {
	name := write(t, t.TempDir(), "in", "a\n")
	for _, omitKey := range []bool{true, false} {
		err := wholeReader(t, Settings{}, name).Feed(t.Context(), writerFunc(func([]byte) error { return io.ErrClosedPipe }), omitKey, "")
		if !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("a failed write gave %v", err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := wholeReader(t, Settings{}, name).Feed(ctx, io.Discard, true, ""); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled read gave %v", err)
	}
}

func TestDamagedFilesAreNamed(t *testing.T) {
	for _, extension := range []string{".gz", ".bz2", ".deflate", ".snappy", ".lz4", ".zst"} {
		name := write(t, t.TempDir(), "in"+extension, strings.Repeat("some words\n", 1000))
		whole := read(t, name)
		for _, damaged := range []string{string(whole[:len(whole)/2]), "not compressed at all\n"} {
			overwrite(t, name, damaged)
			err := wholeReader(t, Settings{}, name).Feed(t.Context(), io.Discard, true, "")
			if !strings.HasPrefix(fmt.Sprint(err), "read file:"+name+": ") {
				t.Errorf("%s holding %.20q: %v", extension, damaged, err)
			}
		}
	}
}

func TestChangesDuringTheRead(t *testing.T) {
	text := strings.Repeat("line\n", 100) + "unended"
	for _, c := range []struct {
		name, want string
		change     func(t *testing.T, name string)
	}{
		{"append", "", func(t *testing.T, name string) { overwrite(t, name, text+" more\nlines\n") }},
		{"truncate", "shrank", func(t *testing.T, name string) { must(t, os.Truncate(name, 200)) }},
		{"remove", "was removed", func(t *testing.T, name string) { must(t, os.Remove(name)) }},
		{"rewrite", "was rewritten", func(t *testing.T, name string) { overwrite(t, name, "new\n"+text) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			name := write(t, t.TempDir(), "in", text)
			var fed []byte
			r := newChunked(Settings{}, plan(t, name, split.Settings{})[0], 64)
			err := r.Feed(t.Context(), writerFunc(func(p []byte) error {
				if fed == nil {
					c.change(t, name)
				}
				fed = append(fed, p...)
				return nil
			}), true, "")
			for _, err := range []error{cmp.Or(err, r.Verify(t.Context())), r.Verify(t.Context())} {
				if c.want == "" && (err != nil || string(fed) != text+"\n") {
					t.Errorf("fed %q: %v", fed, err)
				}
				if c.want != "" && (!errors.Is(err, split.ErrChanged) || !strings.Contains(err.Error(), name+" "+c.want)) {
					t.Errorf("got %v, want %q", err, c.want)
				}
			}
		})
	}
}

func TestProgressRisesDuringTheRead(t *testing.T) {
	r := newChunked(Settings{}, plan(t, write(t, t.TempDir(), "in", strings.Repeat("abc\n", 12)), split.Settings{})[0], 16)
	var seen []string
	must(t, r.Each(t.Context(), func(_, _ []byte) error {
		seen = append(seen, fmt.Sprint(r.Records(), r.BytesRead()))
		return nil
	}))
	if got, want := slices.Compact(seen), []string{"0 16", "4 32", "8 48"}; !slices.Equal(got, want) {
		t.Errorf("records and bytes went %q, want %q", got, want)
	}
}

func TestSequenceFileSplits(t *testing.T) {
	const records = 6000
	var file bytes.Buffer
	w := seqfile.NewWriter(&file, nil, seqfile.None)
	padding := strings.Repeat("v", 40)
	for i := range records {
		must(t, w.Add([]byte(strconv.Itoa(i)), []byte(padding+"\xff")))
	}
	must(t, w.Close())
	splits := plan(t, write(t, t.TempDir(), "in", file.String()), split.Settings{Format: split.Sequence, Maps: 100})
	for format, last := range map[Format]string{Sequence: "\xff", SequenceText: "\ufffd"} {
		var got []pair
		for _, sp := range splits {
			got = append(got, collect(t, Settings{Format: format}, sp, chunkSize)...)
		}
		for i, p := range got {
			if p != (pair{strconv.Itoa(i), padding + last}) {
				t.Fatalf("format %d: record %d is %q", format, i, p)
			}
		}
		if len(got) != records || len(splits) < 3 {
			t.Errorf("format %d: %d records in %d splits", format, len(got), len(splits))
		}
	}
}

// nowhere takes spliced bytes for nothing, which leaves the reader's own cost.
type nowhere struct{ io.Writer }

func (nowhere) Splice(*os.File, int64, int64) error { return nil }

func BenchmarkFeed(b *testing.B) {
	const size = 16 << 20
	line := "<p>key\t" + strings.Repeat("v", 88) + "</p>"
	for _, c := range []struct {
		name, file, ending string
		lines              int
		settings           Settings
		omitKey            bool
	}{
		{"plain", "in", "\n", size / 100, Settings{}, true},
		{"crlf", "in", "\r\n", size / 100, Settings{}, true},
		{"gzip", "in.gz", "\n", size / 100, Settings{}, true},
		{"tiny", "in", "\n", 10, Settings{}, true},
		{"offsets", "in", "\n", size / 100, Settings{}, false},
		{"keyvalue", "in", "\n", size / 100, Settings{Format: KeyValue}, false},
		{"delimiter", "in", "\n\n", size / 100, Settings{Delimiter: "\n\n"}, true},
		{"xml", "in", "\n", size / 100, xml("<p>", "</p>", false), false},
		{"slowmatch", "in", "\n", size / 100, xml("<p[^>]*>", "</p>", true), false},
	} {
		b.Run(c.name, func(b *testing.B) {
			text := strings.Repeat(line+c.ending, c.lines)
			sp := plan(b, write(b, b.TempDir(), c.file, text), split.Settings{})[0]
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				must(b, NewReader(resolver, c.settings, sp).Feed(b.Context(), nowhere{io.Discard}, c.omitKey, "\t"))
			}
		})
	}
}
