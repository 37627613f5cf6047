package sorter

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"

	"kozo/internal/shuffle"
)

const (
	splitSize = 32 << 20
	splits    = 8
)

func letters(r *rand.Rand, n int, first, count byte) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = first + byte(r.IntN(int(count)))
	}
	return b
}

func eachShape(b *testing.B, run func(b *testing.B, data [][]byte)) {
	r := rand.New(rand.NewPCG(1, 1))
	words := make([][]byte, 400_000)
	for i := range words {
		words[i] = letters(r, 3+r.IntN(8), 'a', 26)
	}
	zipf, value := rand.NewZipf(r, 1.01, 1, uint64(len(words)-1)), letters(r, 88, 'a', 26)
	for _, shape := range []struct {
		name string
		line func([]byte) []byte
	}{
		{"random", func(dst []byte) []byte { return shuffle.AppendLine(dst, letters(r, 10, ' ', 95), value) }},
		{"urls", func(dst []byte) []byte {
			return fmt.Appendf(dst, "https://www.example.com/catalog/%s/%d\t%s\n", words[r.IntN(5000)], r.IntN(1e6), value[:30])
		}},
		{"words", func(dst []byte) []byte { return shuffle.AppendLine(dst, words[zipf.Uint64()], []byte("1")) }},
	} {
		b.Run(shape.name, func(b *testing.B) {
			data := make([][]byte, splits)
			for i := range data {
				for data[i] = make([]byte, 0, splitSize+200); len(data[i]) < splitSize; {
					data[i] = shape.line(data[i])
				}
			}
			b.SetBytes(splits * splitSize)
			run(b, data)
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*splits*bytes.Count(data[0], []byte{'\n'})), "ns/record")
		})
	}
}

func sortAll(b *testing.B, buffer *Buffer, data [][]byte) (runs []shuffle.Run) {
	for _, lines := range data {
		if err := buffer.AddLines(lines, tabbed); err != nil {
			b.Fatal(err)
		}
		result, err := buffer.Finish()
		if err != nil {
			b.Fatal(err)
		}
		runs = append(runs, result.Runs...)
	}
	return runs
}

func BenchmarkSort(b *testing.B) {
	eachShape(b, func(b *testing.B, data [][]byte) {
		for b.Loop() {
			store := newStore(b, 1<<30)
			sortAll(b, newBuffer(b, Rules{Partitions: 1}, 256<<20, store), data)
			store.Close()
		}
	})
}

func BenchmarkMerge(b *testing.B) {
	eachShape(b, func(b *testing.B, data [][]byte) {
		runs := sortAll(b, newBuffer(b, Rules{Partitions: 1}, 256<<20, newStore(b, 1<<30)), data)
		chunk := make([]byte, 256<<10)
		for b.Loop() {
			merger, _, err := shuffle.Merge(b.Context(), runs, nil, nil)
			if err == nil {
				_, err = io.CopyBuffer(struct{ io.Writer }{io.Discard}, shuffle.NewReader(merger, "\t", false), chunk)
			}
			if err != nil {
				b.Fatal(err)
			}
		}
	})
}
