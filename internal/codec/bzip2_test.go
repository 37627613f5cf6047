package codec

import (
	"bytes"
	"compress/bzip2"
	"io"
	"slices"
	"testing"

	ours "kozo/internal/codec/bzip2"
)

// oneStream makes a stream with a block for each text, so that most blocks start within a byte.
func oneStream(texts ...[]byte) []byte {
	var joiner ours.Joiner
	data, encoder := []byte(ours.Header), new(ours.Encoder)
	for _, text := range texts {
		data = joiner.AppendBlock(data, encoder.AppendBlock(nil, text))
	}
	return joiner.AppendEnd(data)
}

// falseMarker is a text whose block holds a block marker: a block lists the bytes that it uses as rows of 16 bits.
func falseMarker() []byte {
	var text []byte
	for bit := range 48 {
		if uint64(0x314159265359)>>(47-bit)&1 == 1 {
			text = append(text, byte(0x30+bit))
		}
	}
	return text
}

func splitSample() (data, text []byte) {
	texts := slices.Insert(slices.Collect(slices.Chunk(words(400), 50)), 2, falseMarker())
	data = slices.Concat(oneStream(texts[:6]...), oneStream(), make([]byte, 3), oneStream(texts[6:]...))
	return data, slices.Concat(texts...)
}

// readSplits joins the own bytes of all splits of one size.
func readSplits(data []byte, size int) ([]byte, error) {
	var text bytes.Buffer
	for start := 0; start < len(data); start += size {
		r := NewSplitReader(bytes.NewReader(data), int64(start), int64(min(start+size, len(data))))
		_, err := text.ReadFrom(r)
		if r.Close(); err != nil {
			return nil, err
		}
	}
	return text.Bytes(), nil
}

func TestJoinedBlocksAreOneValidStream(t *testing.T) {
	texts := slices.Collect(slices.Chunk(words(5000), 77))
	got, err := io.ReadAll(bzip2.NewReader(bytes.NewReader(oneStream(texts...))))
	if err != nil || !bytes.Equal(got, slices.Concat(texts...)) {
		t.Errorf("the standard library reads %d bytes, %v", len(got), err)
	}
}

func TestEveryBlockIsInOneSplit(t *testing.T) {
	data, text := splitSample()
	for size := 1; size <= len(data); size++ {
		if got, err := readSplits(data, size); err != nil || !bytes.Equal(got, text) {
			t.Fatalf("splits of %d bytes give %q, %v", size, got, err)
		}
	}
}

func TestSplitContinuesToTheEndOfTheFile(t *testing.T) {
	data, text := splitSample()
	for cut := range int64(len(data)) {
		r := NewSplitReader(bytes.NewReader(data), 0, cut)
		own, _ := io.ReadAll(r)
		r.Continue()
		rest, err := io.ReadAll(r)
		if r.Close(); err != nil || len(own) == 0 || !bytes.Equal(append(own, rest...), text) {
			t.Fatalf("cut at %d: %q then %q, %v", cut, own, rest, err)
		}
	}
}

func TestSplitsHideNoDamage(t *testing.T) {
	data, text := splitSample()
	for at := range data {
		damaged := slices.Clone(data)
		damaged[at] ^= 0x10
		for _, size := range []int{40, 170} {
			if got, err := readSplits(damaged, size); err == nil && !bytes.Equal(got, text) {
				t.Errorf("splits of %d bytes miss damage at byte %d", size, at)
			}
		}
	}
	whole := oneStream(words(100), words(200), words(300))
	for size := 1; size < len(whole); size++ {
		if _, err := readSplits(whole[:size], 60); err == nil {
			t.Errorf("splits miss a cut to %d of %d bytes", size, len(whole))
		}
	}
}

// FuzzBzip2 holds the decoder to the standard library's, in one piece and in splits.
func FuzzBzip2(f *testing.F) {
	f.Add(oneStream(words(60), falseMarker(), make([]byte, 300)), uint8(20))
	f.Fuzz(func(t *testing.T, data []byte, size uint8) {
		got, err := readSplits(data, int(size)+16)
		want, wantErr := io.ReadAll(bzip2.NewReader(bytes.NewReader(data)))
		if err == nil && wantErr == nil && !bytes.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
