package inflate

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/adler32"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	library "github.com/klauspost/compress/gzip"
)

func readAll(r *Reader, source io.Reader) ([]byte, error) {
	r.Reset(source)
	return io.ReadAll(r)
}

func gzipped(level int, header gzip.Header, parts ...[]byte) []byte {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, level)
	w.Header = header
	for _, part := range parts {
		_, _ = w.Write(part)
		_ = w.Flush()
	}
	_ = w.Close()
	return out.Bytes()
}

// mixture has literals of very uneven frequency, for long codes, and matches of every length and distance.
func mixture(random *rand.Rand, size int) []byte {
	text, spread := []byte{0}, 1+random.Float64()*40
	for len(text) < size {
		for range random.IntN(1 << random.IntN(9)) {
			text = append(text, byte(random.ExpFloat64()*spread))
		}
		back := 1 + random.IntN(min(len(text), 1<<random.IntN(16)))
		for range random.IntN(1 << random.IntN(10)) {
			text = append(text, text[len(text)-back])
		}
	}
	return text[:size]
}

func TestReadsWhatTheStandardLibraryWrites(t *testing.T) {
	gzipReader, zlibReader := NewGzip(), NewZlib()
	for seed := range uint64(72) {
		random := rand.New(rand.NewPCG(seed, 0))
		text, level := mixture(random, random.IntN(1<<random.IntN(22))), int(seed%12)-2
		member := gzipped(level, gzip.Header{}, slices.Collect(slices.Chunk(text, 1+random.IntN(len(text)+1)))...)
		got, err := readAll(gzipReader, iotest.HalfReader(bytes.NewReader(slices.Concat(member, member))))
		if err != nil || !bytes.Equal(got, slices.Concat(text, text)) {
			t.Fatalf("gzip, seed %d: got %d of %d bytes, %v", seed, len(got), 2*len(text), err)
		}
		var out bytes.Buffer
		w, _ := zlib.NewWriterLevel(&out, level)
		_, _ = w.Write(text)
		_ = w.Close()
		if got, err = readAll(zlibReader, iotest.OneByteReader(&out)); err != nil || !bytes.Equal(got, text) {
			t.Fatalf("zlib, seed %d: got %d of %d bytes, %v", seed, len(got), len(text), err)
		}
	}
}

func TestOptionalHeaderFields(t *testing.T) {
	long := strings.Repeat("n", 600)
	plain := gzipped(1, gzip.Header{}, []byte("text"))
	header := slices.Concat(plain[:3], []byte{2}, plain[4:10])
	checked := append(binary.LittleEndian.AppendUint16(header, uint16(crc32.ChecksumIEEE(header))), plain[10:]...)
	r := NewGzip()
	for _, data := range [][]byte{checked, gzipped(0, gzip.Header{Name: long, Comment: "c", Extra: []byte(long)}, []byte("text"))} {
		if got, err := readAll(r, bytes.NewReader(data)); err != nil || string(got) != "text" {
			t.Errorf("got %q, %v", got, err)
		}
		for size := range data {
			if _, err := readAll(r, bytes.NewReader(data[:size])); !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Fatalf("cut to %d bytes: %v", size, err)
			}
		}
	}
	checked[4]++
	if _, err := readAll(r, bytes.NewReader(checked)); !errors.Is(err, errHeader) {
		t.Errorf("damaged header: %v", err)
	}
}

// FuzzBlocks wants the verdict and the bytes of the standard library, for any deflate stream.
func FuzzBlocks(f *testing.F) {
	for level := range 3 {
		for _, size := range []int{10, 2000} {
			member := gzipped(level*4, gzip.Header{}, mixture(rand.New(rand.NewPCG(1, 2)), size))
			f.Add(member[10 : len(member)-8])
		}
	}
	f.Add([]byte("\x4b\x04\x3e\x00")) // a literal, and a match with the unused distance code 30
	f.Add([]byte("\x4b\x04\x42\x00")) // a literal, and a match from before the start
	r := NewZlib()
	f.Fuzz(func(t *testing.T, stream []byte) {
		rest := bytes.NewReader(stream)
		want, wantErr := io.ReadAll(flate.NewReader(rest))
		if wantErr != nil {
			r.Reset(bytes.NewReader(stream))
			var err error
			for r.begin(); err == nil && !r.done(); {
				_, err = r.decode()
			}
			if err == nil {
				t.Errorf("accepted despite %v", wantErr)
			}
			return
		}
		member := binary.BigEndian.AppendUint32(append([]byte{0x78, 0x9c}, stream[:len(stream)-rest.Len()]...), adler32.Checksum(want))
		if got, err := readAll(r, bytes.NewReader(member)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("got %d of %d bytes, %v", len(got), len(want), err)
		}
	})
}

func BenchmarkAccessLog(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	pages := rand.NewZipf(random, 1.1, 2, 5000)
	var text []byte
	for i := 0; len(text) < 16<<20; i++ {
		user := random.Uint32N(100_000) * 2654435761
		text = fmt.Appendf(text, "10.%d.%d.%d - - [02/Jan/2027:11:%02d:%02d +0000] \"GET /page/%d.html HTTP/1.1\" 200 %d \"Mozilla/5.0\" id=%08x\n",
			user>>24, user>>16&255, user&255, i/6000%60, i/100%60, pages.Uint64(), random.IntN(50_000), user)
	}
	data, ours, theirs := gzipped(6, gzip.Header{}, text), NewGzip(), new(library.Reader)
	for name, open := range map[string]func() io.Reader{
		"inflate":   func() io.Reader { ours.Reset(bytes.NewReader(data)); return ours },
		"klauspost": func() io.Reader { _ = theirs.Reset(bytes.NewReader(data)); return theirs },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if n, err := io.Copy(io.Discard, open()); err != nil || n != int64(len(text)) {
					b.Fatal(n, err)
				}
			}
		})
	}
}
