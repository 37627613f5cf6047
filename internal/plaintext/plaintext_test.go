package plaintext

import (
	"bytes"
	"flag"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kozo/internal/codec"
	"kozo/internal/seqfile"
)

var update = flag.Bool("update", false, "let TestAgainstHadoop rewrite testdata/written")

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

func show(name string, data []byte) ([]byte, error) {
	var out bytes.Buffer
	err := Copy(&out, name, bytes.NewReader(data), int64(len(data)))
	return out.Bytes(), err
}

func compress(t *testing.T, c *codec.Codec, text []byte) []byte {
	data, err := c.AppendCompressed(nil, text)
	check(t, err)
	return data
}

func sequence(t *testing.T, c *codec.Codec, compression seqfile.Compression, text []byte) []byte {
	var out bytes.Buffer
	w := seqfile.NewWriter(&out, c, compression)
	for line := range bytes.Lines(text) {
		key, value, _ := bytes.Cut(line[:len(line)-1], []byte("\t"))
		check(t, w.Add(key, value))
	}
	check(t, w.Close())
	return out.Bytes()
}

// summary describes a text briefly, and so that a change shows.
func summary(path string, text []byte) string {
	if len(text) <= 100 {
		return fmt.Sprintf("%s %+q\n", filepath.Base(path), text)
	}
	return fmt.Sprintf("%s %d bytes with CRC-32 %08x\n", filepath.Base(path), len(text), crc32.ChecksumIEEE(text))
}

// keepSamples saves the files that Hadoop wrote, and how Hadoop shows them.
func keepSamples(t *testing.T, dir string) {
	check(t, os.MkdirAll("testdata/written", 0o755))
	var summaries string
	for _, path := range samples(t, dir, "written") {
		check(t, os.WriteFile(filepath.Join("testdata/written", filepath.Base(path)), read(t, path), 0o644))
		summaries += summary(path, read(t, path+".txt"))
	}
	check(t, os.WriteFile("testdata/written.txt", []byte(summaries), 0o644))
}

func TestFilesWrittenByHadoop(t *testing.T) {
	want := slices.Collect(strings.Lines(string(read(t, "testdata/written.txt"))))
	for _, path := range samples(t, "testdata", "written") {
		text, err := show(path, read(t, path))
		if got := summary(path, text); err != nil || !slices.Contains(want, got) {
			t.Errorf("Hadoop does not show %s(%v)", got, err)
		}
	}
	const flagsOfFirstBlock = 14
	if read(t, "testdata/written/repeats.bz2")[flagsOfFirstBlock]&0x80 == 0 {
		t.Error("no sample has a randomised bzip2 block")
	}
}

func TestFormatIsFound(t *testing.T) {
	text := []byte("k\tv\n")
	for _, c := range []struct {
		name       string
		data, want []byte
	}{
		{"gzip by content.bz2", compress(t, codec.Gzip, text), text},
		{"padded.gz", append(compress(t, codec.Gzip, text), 0, 0), text},
		{"sequence by content.gz", sequence(t, codec.Zstd, seqfile.Block, text), text},
		{"by name.zst", compress(t, codec.Zstd, text), text},
		{"no name", compress(t, codec.Bzip2, text), compress(t, codec.Bzip2, text)},
		{"too short.gz", []byte("a"), []byte("a")},
		{"empty.gz", nil, nil},
		{"not Avro", []byte("Object\n"), []byte("Object\n")},
	} {
		if got, err := show(c.name, c.data); err != nil || !bytes.Equal(got, c.want) {
			t.Errorf("%s: got %q, %v", c.name, got, err)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for data, cause := range map[string]string{
		"plain text": "gzip data is corrupt", "\x1f\x8b\x08": "gzip data is truncated",
		"SEQ\x06\x19org": "SequenceFile is truncated", "Obj\x01": "Avro",
	} {
		if _, err := show("a.gz", []byte(data)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want %s", data, err, cause)
		}
	}
}
