package input

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"kozo/internal/codec"
	"kozo/internal/split"
	"kozo/internal/store"
	"kozo/internal/store/local"
)

// disk resolves absolute local paths.
type disk struct{ store store.Store }

func (d disk) Resolve(_ context.Context, name string) (store.Location, error) {
	return store.Location{Store: d.store, Root: store.LocalRoot, Path: strings.TrimPrefix(name, store.LocalRoot)}, nil
}

var resolver = disk{local.New()}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// write makes a file, compressed if its name says so, and returns its path.
func write(tb testing.TB, dir, name, text string) string {
	tb.Helper()
	data := []byte(text)
	if c := codec.ForFile(name); c != nil {
		var err error
		data, err = c.AppendCompressed(nil, data)
		must(tb, err)
	}
	name = filepath.Join(dir, name)
	must(tb, os.WriteFile(name, data, 0o600))
	return name
}

// plan returns splits in input order.
func plan(tb testing.TB, name string, s split.Settings) []split.Split {
	tb.Helper()
	splits, err := split.Plan(tb.Context(), resolver, []string{name}, s)
	must(tb, err)
	ranked := make([]split.Split, len(splits))
	for _, sp := range splits {
		ranked[sp.Rank] = sp
	}
	return ranked
}

type pair struct{ key, value string }

func newChunked(s Settings, sp split.Split, chunk int) *Reader {
	r := NewReader(resolver, s, sp)
	r.chunkSize = chunk
	return r
}

// collect reads a split through Each, and checks that Feed agrees, with keys and without, spliced and not.
func collect(tb testing.TB, s Settings, sp split.Split, chunk int) []pair {
	tb.Helper()
	var pairs []pair
	var values, both bytes.Buffer
	checkCounts := func(r *Reader) {
		tb.Helper()
		if r.Records() != int64(len(pairs)) || r.BytesRead() != sp.Length() {
			tb.Fatalf("%v: counted %d records and %d bytes, want %d and %d", sp, r.Records(), r.BytesRead(), len(pairs), sp.Length())
		}
	}
	r := newChunked(s, sp, chunk)
	must(tb, r.Each(tb.Context(), func(key, value []byte) error {
		pairs = append(pairs, pair{string(key), string(value)})
		fmt.Fprintf(&values, "%s\n", value)
		fmt.Fprintf(&both, "%s::%s\n", key, value)
		return nil
	}))
	checkCounts(r)
	for _, feed := range []struct {
		omitKey bool
		w       interface {
			io.Writer
			fmt.Stringer
		}
		want *bytes.Buffer
	}{{true, new(bytes.Buffer), &values}, {true, new(splicer), &values}, {false, new(splicer), &both}} {
		r := newChunked(s, sp, chunk)
		must(tb, r.Feed(tb.Context(), feed.w, feed.omitKey, "::"))
		if feed.w.String() != feed.want.String() {
			tb.Fatalf("%v in chunks of %d: fed %.300q to %T, want %.300q", sp, chunk, feed.w, feed.w, feed.want)
		}
		checkCounts(r)
	}
	return pairs
}

// splicer is a Splicer that copies.
type splicer struct {
	bytes.Buffer
	spliced int64
}

func (s *splicer) Splice(f *os.File, offset, length int64) error {
	s.spliced += length
	_, err := io.CopyN(&s.Buffer, io.NewSectionReader(f, offset, length), length)
	return err
}

// describe shows a split and its records on one line.
func describe(sp split.Split, pairs []pair) string {
	var words []string
	for _, p := range sp.Pieces {
		words = append(words, path.Base(p.String()))
	}
	for _, p := range pairs {
		words = append(words, fmt.Sprintf("%+q", p.key+"|"+p.value))
	}
	return strings.Join(words, " ")
}

// jumble joins up to n random words.
func jumble(random *rand.Rand, n int, words ...string) string {
	var text strings.Builder
	for range random.IntN(n + 1) {
		text.WriteString(words[random.IntN(len(words))])
	}
	return text.String()
}

func read(tb testing.TB, name string) []byte {
	tb.Helper()
	data, err := os.ReadFile(name)
	must(tb, err)
	return data
}

// overwrite sets a file's stored bytes, whatever it is called.
func overwrite(tb testing.TB, name, data string) {
	tb.Helper()
	must(tb, os.WriteFile(name, []byte(data), 0o600))
}

// writerFunc is a writer that does what a test says.
type writerFunc func(p []byte) error

func (f writerFunc) Write(p []byte) (int, error) { return len(p), f(p) }
