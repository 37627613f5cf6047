package sorter

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"kozo/internal/arena"
	"kozo/internal/keyspec"
	"kozo/internal/record"
	"kozo/internal/shuffle"
)

var tabbed = record.Fields{Separator: "\t", Keys: 1}

func mapped(tb testing.TB, size int) []byte {
	tb.Helper()
	mem, err := arena.Map(size)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { arena.Unmap(mem) })
	return mem
}

func newBuffer(tb testing.TB, rules Rules, size int, store *shuffle.Store) *Buffer {
	tb.Helper()
	buffer, err := NewBuffer(rules, mapped(tb, size), store)
	if err != nil {
		tb.Fatal(err)
	}
	return buffer
}

func newStore(tb testing.TB, room int) *shuffle.Store {
	tb.Helper()
	store, err := shuffle.NewStore(room, tb.TempDir())
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(store.Close)
	return store
}

// randomLines favours what a sort can get wrong: repeats, shared prefixes of every length, and extreme bytes.
func randomLines(r *rand.Rand) []string {
	alphabet := []string{"ab", "\x00\x01\xff", "0123456789", "abcdefghijklmnopqrstuvwxyz"}[r.IntN(4)]
	text := func(n int) string {
		b := make([]byte, n)
		for i := range b {
			b[i] = alphabet[r.IntN(len(alphabet))]
		}
		return string(b)
	}
	stem := text([]int{0, 7, 40, 2600, 5000}[r.IntN(5)])
	count := 1 + r.IntN(200_000/(len(stem)+20))
	keys := make([]string, 1+r.IntN(count))
	for i := range keys {
		keys[i] = stem[:[]int{len(stem), r.IntN(len(stem) + 1)}[r.IntN(2)]] + text(r.IntN(12))
	}
	values := []int{1, 2, count}[r.IntN(3)]
	lines := make([]string, count)
	for i := range lines {
		lines[i] = fmt.Sprintf("%s\t%d\n", keys[r.IntN(len(keys))], r.IntN(values))
	}
	if r.IntN(4) == 0 {
		lines[r.IntN(count)] = keys[0] + "\t" + text(200_000) + "\n"
	}
	return lines
}

func keyOf(line string) []byte { return []byte(line[:strings.IndexByte(line, '\t')]) }

func TestSortAndMergeAreAStableSort(t *testing.T) {
	for seed := range uint64(150) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			lines := randomLines(r)
			rules := Rules{Partitions: 1 + r.IntN(3)}
			sortKey := keyOf
			if r.IntN(3) == 0 {
				rules.Order, _, _ = keyspec.NewOrder([]string{"-r", "-k1.2,1.3", "-n"}[r.IntN(3)], "\t")
				sortKey = func(line string) []byte { return rules.Order.AppendKey(nil, keyOf(line)) }
			}
			buffer := newBuffer(t, rules, 4096<<r.IntN(10), newStore(t, r.IntN(300_000)))
			if err := buffer.AddLines([]byte(strings.Join(lines, "")), tabbed); err != nil {
				t.Fatal(err)
			}
			result, err := buffer.Finish()
			if err != nil || result.Records != int64(len(lines)) {
				t.Fatalf("%d of %d records, error %v", result.Records, len(lines), err)
			}
			for partition := range rules.Partitions {
				want := slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
					return rules.Partitioner.Partition(keyOf(line), rules.Partitions) != partition
				})
				slices.SortStableFunc(want, func(a, b string) int { return bytes.Compare(sortKey(a), sortKey(b)) })
				checkMerge(t, r, shuffle.AppendPartition(nil, result.Runs, partition), want)
			}
		})
	}
}

func checkMerge(t *testing.T, r *rand.Rand, runs []shuffle.Run, want []string) {
	t.Helper()
	merger, _, err := shuffle.Merge(t.Context(), runs, make([]byte, 4096<<r.IntN(8)), newStore(t, 0))
	if err != nil {
		t.Fatal(err)
	}
	reader := shuffle.NewReader(merger, "\t", false)
	var got strings.Builder
	if _, err := io.CopyBuffer(&got, reader, make([]byte, 1+r.IntN(5000))); err != nil {
		t.Fatal(err)
	}
	if got.String() != strings.Join(want, "") {
		t.Fatalf("the merge of %d runs differs from a stable sort of %d lines", len(runs), len(want))
	}
	groups := len(slices.CompactFunc(slices.Clone(want), func(a, b string) bool { return bytes.Equal(keyOf(a), keyOf(b)) }))
	if reader.Records != int64(len(want)) || reader.Groups != int64(groups) {
		t.Fatalf("counted %d records in %d groups, want %d in %d", reader.Records, reader.Groups, len(want), groups)
	}
}

func TestRepeatsTakeNoRoom(t *testing.T) {
	buffer := newBuffer(t, Rules{Partitions: 1}, 64<<10, newStore(t, 1<<20))
	const copies = 100_000
	if err := buffer.AddLines(bytes.Repeat([]byte("to\t1\nbe\t1\n"), copies), tabbed); err != nil {
		t.Fatal(err)
	}
	result, err := buffer.Finish()
	if err != nil || len(result.Runs) != 1 || shuffle.Size(result.Runs) > 1000 {
		t.Fatalf("%d runs of %d bytes, error %v", len(result.Runs), shuffle.Size(result.Runs), err)
	}
	checkMerge(t, rand.New(rand.NewPCG(0, 0)), result.Runs,
		slices.Concat(slices.Repeat([]string{"be\t1\n"}, copies), slices.Repeat([]string{"to\t1\n"}, copies)))
}

func TestBytesAreCountedAsHadoopSerialisesThem(t *testing.T) {
	buffer := newBuffer(t, Rules{Partitions: 1}, 1<<20, newStore(t, 1<<20))
	err := cmp.Or(buffer.Add(make([]byte, 127), nil), buffer.Add(make([]byte, 128), make([]byte, 256)),
		buffer.AddLines([]byte("bare\n"), tabbed))
	result, finishErr := buffer.Finish()
	if want := int64(1 + 127 + 1 + 2 + 128 + 3 + 256 + 1 + 4 + 1); err != nil || finishErr != nil || result.Bytes != want || result.Unseparated != 1 {
		t.Fatalf("got %+v, errors %v and %v, want %d bytes and one line without a separator", result, err, finishErr, want)
	}
}

func TestReadingAheadGivesTheSameLinesAndCounts(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	buffer := newBuffer(t, Rules{Partitions: 1}, 8<<20, newStore(t, 128<<20))
	zipf, padding := rand.NewZipf(r, 1.1, 1, 1<<20), strings.Repeat("v", 150)
	for i := range 250_000 {
		if err := buffer.Add(fmt.Append(nil, zipf.Uint64()), fmt.Append(nil, padding, i)); err != nil {
			t.Fatal(err)
		}
	}
	result, err := buffer.Finish()
	if err != nil {
		t.Fatal(err)
	}
	read := func(workers int, limit int64) string {
		merger, _, err := shuffle.Merge(t.Context(), result.Runs, nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		reader := shuffle.NewReader(merger, ",", false)
		lines, stop := reader.Ahead(workers)
		defer stop()
		if (lines == io.Reader(reader)) != (workers == 1) {
			t.Fatalf("%d workers read through a %T", workers, lines)
		}
		sum := sha256.New()
		size, err := io.Copy(sum, io.LimitReader(lines, limit))
		return fmt.Sprintf("%d %x %v %d %d %v", size, sum.Sum(nil), err, reader.Records, reader.Groups, reader.HeavyKeys())
	}
	if serial, parallel := read(1, 1<<30), read(3, 1<<30); serial != parallel {
		t.Errorf("one worker gives %s, and three give %s", serial, parallel)
	}
	if early := read(3, 1000); !strings.HasPrefix(early, "1000 ") {
		t.Errorf("stopping early gives %s", early)
	}
}
