package bzip2

import (
	"bytes"
	"compress/bzip2"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
)

// patterned returns data with few letters, runs and repeats, which are the hard cases of every stage.
func patterned(random *rand.Rand, size int) []byte {
	letters := []int{1, 2, 3, 20, 256}[random.IntN(5)]
	data := []byte{byte(random.IntN(letters))}
	for oddsOfRepeat := 1 + random.IntN(200); len(data) < size; {
		if random.IntN(oddsOfRepeat) > 0 {
			data = append(data, byte(random.IntN(letters)))
		} else {
			period := data[len(data)-1-random.IntN(min(len(data), 1<<random.IntN(10))):]
			data = append(data, bytes.Repeat(period, 1+random.IntN(1+300/len(period)))...)
		}
	}
	if random.IntN(5) == 0 {
		period := data[:1+random.IntN(size)>>random.IntN(12)]
		return bytes.Repeat(period, size/len(period))
	}
	return data[:size]
}

func TestSuffixesAreSorted(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		text := patterned(random, 1+random.IntN(1<<random.IntN(10)))
		got, want := make([]int32, len(text)), make([]int32, len(text))
		for i := range want {
			want[i] = int32(i)
		}
		slices.SortFunc(want, func(a, b int32) int { return bytes.Compare(text[a:], text[b:]) })
		if sortSuffixes(text, 256, got, nil); !slices.Equal(got, want) {
			t.Fatalf("%q: got %v, want %v", text, got, want)
		}
	}
}

func checkBlock(t *testing.T, e *Encoder, r *Reader, data []byte) {
	t.Helper()
	var j Joiner
	stream := j.AppendEnd(j.AppendBlock([]byte(Header), e.AppendBlock(nil, data)))
	r.Reset(bytes.NewReader(stream))
	for name, reader := range map[string]io.Reader{"ours": r, "the standard library": bzip2.NewReader(bytes.NewReader(stream))} {
		if got, err := io.ReadAll(reader); err != nil || !bytes.Equal(got, data) {
			t.Fatalf("%s reads %d of the %d bytes %.60q: %v", name, len(got), len(data), data, err)
		}
	}
}

func TestBlocksAreReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	e, r := new(Encoder), new(Reader)
	for range 400 {
		checkBlock(t, e, r, patterned(random, 1+random.IntN(1<<random.IntN(17))))
	}
	checkBlock(t, e, r, bytes.Repeat([]byte("aaaabbbb"), MaxData/8))
	checkBlock(t, e, r, patterned(random, MaxData))
}

func TestCodesStayShortAndComplete(t *testing.T) {
	counts := []uint32{1, 1}
	for len(counts) < 28 {
		counts = append(counts, counts[len(counts)-1]+counts[len(counts)-2])
	}
	lengths := make([]uint8, len(counts))
	fitLengths(lengths, counts)
	room := 1 << longestCode
	for _, length := range lengths {
		room -= 1 << longestCode >> length
	}
	if slices.Max(lengths) > longestCode || room != 0 {
		t.Error(lengths)
	}
}

func FuzzEncoder(f *testing.F) {
	f.Add([]byte("abracadabra"), uint16(1000))
	e, r := new(Encoder), new(Reader)
	f.Fuzz(func(t *testing.T, data []byte, copies uint16) {
		if size := len(data) * int(copies); size > 0 && size <= MaxData {
			checkBlock(t, e, r, bytes.Repeat(data, int(copies)))
		}
	})
}
