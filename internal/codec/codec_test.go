package codec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"kozo/internal/testenv"
)

// formats has one codec for each format.
var formats = []*Codec{Gzip, Bzip2, Default, Snappy, Lz4, Zstd}

func words(size int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	zipf := rand.NewZipf(random, 1.1, 2, 50_000)
	var text []byte
	for len(text) < size {
		text = fmt.Appendf(text, "%x%c", zipf.Uint64()*2654435761%(1<<24), "       \n"[random.IntN(8)])
	}
	return text[:size]
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func compress(tb testing.TB, c *Codec, text []byte) []byte {
	tb.Helper()
	data, err := c.AppendCompressed(nil, text)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

func readAll(c *Codec, in io.Reader) ([]byte, error) {
	r, err := c.NewReader(in)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

func TestNames(t *testing.T) {
	for name, want := range map[string]*Codec{"a.gz": Gzip, "d/A.BZ2": Bzip2, "a.deflate": Deflate, "a.tgz": nil, "a.gz/b": nil, "": nil} {
		if got := ForFile(name); got != want {
			t.Errorf("ForFile(%q) = %v", name, got)
		}
	}
	for class, want := range map[string]*Codec{
		"org.apache.hadoop.io.compress.DefaultCodec": Default, "lz4codec": Lz4, "ZStandard": Zstd, "zstd": Zstd,
		"com.example.GzipCodec": nil, "": nil,
	} {
		if got, err := ForClass(class); got != want || (err == nil) != (want != nil) {
			t.Errorf("ForClass(%q) = %v, %v", class, got, err)
		}
	}
}

func TestRoundTripDoesNotDependOnWrites(t *testing.T) {
	texts := [][]byte{
		nil, {0}, noise(chunkSize), noise(2*chunkSize + 1), words(1_400_000), make([]byte, 2_200_000),
		bytes.Repeat([]byte("aaaabbbb"), 90_000), // grows most in bzip2's first stage
	}
	random := rand.New(rand.NewPCG(3, 4))
	for _, c := range formats {
		for _, text := range texts {
			var out bytes.Buffer
			w := c.NewWriter(&out)
			for part := range slices.Chunk(text, 1+random.IntN(100_000)) {
				if n, err := w.Write(part); n != len(part) || err != nil {
					t.Fatal(n, err)
				}
			}
			if err := w.Close(); err != nil {
				t.Fatal(err)
			}
			if !bytes.Equal(out.Bytes(), compress(t, c, text)) {
				t.Errorf("%s: %d bytes come out differently in one write", c.Name, len(text))
			}
			if got, err := readAll(c, iotest.HalfReader(&out)); err != nil || !bytes.Equal(got, text) {
				t.Errorf("%s: got %d of %d bytes, %v", c.Name, len(got), len(text), err)
			}
		}
	}
}

func TestJoinedFilesAreReadWhole(t *testing.T) {
	for _, c := range formats {
		data := slices.Concat(compress(t, c, []byte("a")), compress(t, c, nil), compress(t, c, []byte("b")))
		if got, err := readAll(c, iotest.OneByteReader(bytes.NewReader(data))); err != nil || string(got) != "ab" {
			t.Errorf("%s: got %q, %v", c.Name, got, err)
		}
	}
}

func TestEveryTruncationIsAnError(t *testing.T) {
	for _, c := range formats {
		one := compress(t, c, words(300))
		data := slices.Concat(one, one)
		for size := 1; size < len(data); size++ {
			_, err := readAll(c, bytes.NewReader(data[:size]))
			if size != len(one) && (err == nil || err.Error() != c.Name+" data is truncated") {
				t.Errorf("%s cut to %d of %d bytes: %v", c.Name, size, len(data), err)
			}
		}
	}
}

func TestFileOfNoBytes(t *testing.T) {
	for c, accepted := range map[*Codec]bool{Gzip: false, Default: false, Zstd: false, Bzip2: true, Snappy: true, Lz4: true} {
		if _, err := readAll(c, strings.NewReader("")); (err == nil) != accepted {
			t.Errorf("%s: %v", c.Name, err)
		}
	}
}

func TestOtherBytes(t *testing.T) {
	const other = "not compressed at all\n"
	for _, c := range formats {
		if _, err := readAll(c, strings.NewReader(other)); err == nil || !strings.HasPrefix(err.Error(), c.Name+" data is corrupt") {
			t.Errorf("%s: plain text: %v", c.Name, err)
		}
		_, err := readAll(c, bytes.NewReader(append(compress(t, c, []byte("a")), other...)))
		if (err == nil) != (c == Bzip2) {
			t.Errorf("%s: trailing text: %v", c.Name, err)
		}
	}
}

func TestFramingOfOtherToolsIsNamed(t *testing.T) {
	for c, data := range map[*Codec]string{Snappy: "\xff\x06\x00\x00sNaPpY", Lz4: "\x04\x22\x4d\x18\x64\x40\xa7"} {
		if _, err := readAll(c, strings.NewReader(data)); !errors.Is(err, errFraming) {
			t.Errorf("%s: %v", c.Name, err)
		}
	}
}

func TestChecksumsCatchEveryFlippedBit(t *testing.T) {
	text := words(200)
	for _, c := range []*Codec{Gzip, Bzip2, Default, Zstd} {
		data := compress(t, c, text)
		for bit := range len(data) * 8 {
			data[bit/8] ^= 1 << (bit % 8)
			if got, err := readAll(c, bytes.NewReader(data)); err == nil && !bytes.Equal(got, text) {
				t.Errorf("%s: bit %d changes the text silently", c.Name, bit)
			}
			data[bit/8] ^= 1 << (bit % 8)
		}
	}
}

func TestClaimedLengthsAreNotAllocated(t *testing.T) {
	for _, data := range []string{
		"\x7f\xff\xff\xff\x7f\xff\xff\xff", "\x7f\xff\xff\xff\x03\xff\xff\xffabc",
		"\x7f\xff\xff\xff\x00\x00\x00\x05\xff\xff\xff\x1fa",
	} {
		for _, c := range []*Codec{Snappy, Lz4} {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := readAll(c, strings.NewReader(data))
			runtime.ReadMemStats(&after)
			if allocated := after.TotalAlloc - before.TotalAlloc; err == nil || allocated > 1<<20 {
				t.Errorf("%s %q: allocated %d bytes, %v", c.Name, data, allocated, err)
			}
		}
	}
}

func TestDecompressKeepsToItsLimit(t *testing.T) {
	data := compress(t, Gzip, make([]byte, 5000))
	if got, err := Gzip.Decompress(nil, data, 5000); err != nil || len(got) != 5000 {
		t.Error(len(got), err)
	}
	if _, err := Gzip.Decompress(nil, data, 4999); err == nil {
		t.Error("passed the limit")
	}
}

var errDisk = errors.New("disk failed")

type brokenWriter struct{}

func (brokenWriter) Write([]byte) (int, error) { return 0, errDisk }

func TestFailuresOfTheStoreComeBackUnchanged(t *testing.T) {
	text := words(300_000)
	for _, c := range formats {
		data := compress(t, c, text)
		for _, size := range []int{0, len(data) / 2, len(data)} {
			_, err := readAll(c, io.MultiReader(bytes.NewReader(data[:size]), iotest.ErrReader(errDisk)))
			if !errors.Is(err, errDisk) || err.Error() != errDisk.Error() {
				t.Errorf("%s: read fails after %d bytes: %v", c.Name, size, err)
			}
		}
		w := c.NewWriter(brokenWriter{})
		_, _ = w.Write(text)
		if err := w.Close(); !errors.Is(err, errDisk) {
			t.Errorf("%s: write: %v", c.Name, err)
		}
	}
}

// Hadoop's zstd codec is a thin wrapper of the reference library, which this command uses too.
func TestAgainstReferenceZstd(t *testing.T) {
	command := testenv.Need(t, "KOZO_TEST_ZSTD", "the zstd command")
	run := func(input []byte, flag string) []byte {
		zstd := exec.CommandContext(t.Context(), command, flag)
		zstd.Stdin = bytes.NewReader(input)
		out, err := zstd.Output()
		if err != nil {
			t.Fatal(err)
		}
		return out
	}
	for _, text := range [][]byte{nil, words(3 << 20), noise(200_000)} {
		if !bytes.Equal(run(compress(t, Zstd, text), "-d"), text) {
			t.Errorf("zstd misreads %d bytes", len(text))
		}
		if got, err := readAll(Zstd, bytes.NewReader(run(text, "--long=27"))); err != nil || !bytes.Equal(got, text) {
			t.Errorf("got %d of %d bytes, %v", len(got), len(text), err)
		}
	}
}

// FuzzDecompress wants no panic or hang from any bytes, and any bytes to survive a round trip.
func FuzzDecompress(f *testing.F) {
	for i, c := range formats {
		f.Add(uint8(i), compress(f, c, words(100)))
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		c := formats[int(which)%len(formats)]
		_, _ = c.Decompress(nil, data, 1<<20)
		if got, err := c.Decompress(nil, compress(t, c, data), len(data)); err != nil || !bytes.Equal(got, data) {
			t.Errorf("%s: got %q, %v", c.Name, got, err)
		}
	})
}

func BenchmarkCodecs(b *testing.B) {
	text := words(8 << 20)
	for _, c := range formats {
		data := compress(b, c, text)
		b.Run(c.Name+"/write", func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				data, _ = c.AppendCompressed(data[:0], text)
			}
			b.ReportMetric(float64(len(text))/float64(len(data)), "ratio")
		})
		b.Run(c.Name+"/read", func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			buffer := make([]byte, len(text)+1)
			for b.Loop() {
				if _, err := c.Decompress(buffer, data, len(text)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// The library takes a single-segment frame's size for its window.
func TestZstdWindowIsLimited(t *testing.T) {
	const magic, lastEmptyBlock = "\x28\xb5\x2f\xfd", "\x01\x00\x00"
	for _, header := range []string{"\x00\xa0", "\xa0\x00\x00\x00\x40"} { // a window of 1 GiB, and a segment of that size
		_, err := readAll(Zstd, strings.NewReader(magic+header+lastEmptyBlock))
		if !errors.Is(err, errWindow) || strings.Contains(err.Error(), "corrupt") {
			t.Errorf("%q: %v", header, err)
		}
	}
}

func TestWritersShareTheCores(t *testing.T) {
	text := words(1 << 20)
	outs, writers := make([]bytes.Buffer, 5*cap(idle())), []io.WriteCloser{}
	for i := range outs {
		writers = append(writers, Lz4.NewWriter(&outs[i]))
		if _, err := writers[i].Write(text); err != nil {
			t.Fatal(err)
		}
	}
	if held := int(inFlight.Load()); held > len(writers)+2*cap(idle()) {
		t.Errorf("%d writers hold %d pieces", len(writers), held)
	}
	for i, w := range writers {
		if err := w.Close(); err != nil || !bytes.Equal(outs[i].Bytes(), compress(t, Lz4, text)) {
			t.Errorf("writer %d: %v", i, err)
		}
	}
	if held := inFlight.Load(); held != 0 {
		t.Errorf("%d pieces are left", held)
	}
}
