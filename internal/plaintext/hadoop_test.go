package plaintext

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kozo/internal/codec"
	"kozo/internal/seqfile"
	"kozo/internal/testenv"
)

// TestAgainstHadoop checks the codecs and SequenceFiles in both directions, and their splits.
func TestAgainstHadoop(t *testing.T) {
	hadoop, dir := testenv.Hadoop(t), t.TempDir()
	for _, folder := range []string{"written", "given", "split", "cuts"} {
		check(t, os.Mkdir(filepath.Join(dir, folder), 0o700))
	}
	ours := giveOurFiles(t, dir)
	giveOddFiles(t, dir)
	giveBzip2ToSplit(t, dir)
	source, err := filepath.Abs("testdata/Oracle.java")
	check(t, err)
	java := exec.CommandContext(t.Context(), "java", "-XX:TieredStopAtLevel=1", "-cp", filepath.Join(hadoop, "lib", "*"), source)
	java.Dir = dir
	if log, err := java.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, log)
	}

	for name, want := range ours {
		if got, err := os.ReadFile(filepath.Join(dir, "given", name+".txt")); err != nil || !bytes.Equal(got, want) {
			t.Errorf("Hadoop read %d of %d bytes from our %s: %v", len(got), len(want), name, err)
		}
	}
	for _, path := range slices.Concat(samples(t, dir, "written"), samples(t, dir, "given")) {
		got, err := show(path, read(t, path))
		want, hadoopErr := os.ReadFile(path + ".txt")
		if (err == nil) != (hadoopErr == nil) || err == nil && !bytes.Equal(got, want) {
			t.Errorf("%s: got %.80q, %v; Hadoop gives %.80q, %v", filepath.Base(path), got, err, want, hadoopErr)
		}
	}
	for _, path := range samples(t, dir, "split") {
		compareSplits(t, path)
	}
	if *update {
		keepSamples(t, dir)
	}
}

func samples(t *testing.T, dir, folder string) []string {
	paths, err := filepath.Glob(filepath.Join(dir, folder, "*"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no samples in %s: %v", folder, err)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, ".txt") })
}

func randomLines(count int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	var text []byte
	for range count {
		text = fmt.Appendf(text, "%x\t%s\n", random.Uint64(), strings.Repeat("value ", random.IntN(30)))
	}
	return text
}

// giveOurFiles writes every format but zstd, for which Hadoop needs a native library, and returns the files' texts.
func giveOurFiles(t *testing.T, dir string) map[string][]byte {
	texts := map[string][]byte{}
	give := func(name string, data, text []byte) {
		check(t, os.WriteFile(filepath.Join(dir, "given", name), data, 0o600))
		texts[name] = text
	}
	noise := make([]byte, 300_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, c := range []*codec.Codec{codec.Gzip, codec.Bzip2, codec.Default, codec.Deflate, codec.Snappy, codec.Lz4} {
		for _, text := range [][]byte{nil, randomLines(15_000), noise} {
			give(fmt.Sprint(c.Name, len(text), c.Extension), compress(t, c, text), text)
		}
		for compression, count := range map[seqfile.Compression]int{seqfile.None: 3000, seqfile.Record: 40, seqfile.Block: 11_000} {
			for _, text := range [][]byte{nil, randomLines(count)} {
				give(fmt.Sprintf("%s-%d-%d.seq", c.Name, compression, len(text)), sequence(t, c, compression, text), text)
			}
		}
	}
	return texts
}

// giveOddFiles writes files on which kozo must agree with Hadoop, whatever Hadoop does.
func giveOddFiles(t *testing.T, dir string) {
	files := map[string][]byte{"two": []byte("SE\n"), "gzip-unnamed": compress(t, codec.Gzip, []byte("a\n"))}
	for _, c := range []*codec.Codec{codec.Gzip, codec.Bzip2, codec.Default, codec.Snappy, codec.Lz4} {
		data := compress(t, c, []byte("a\n"))
		files["no-bytes"+c.Extension] = nil
		files["one-byte"+c.Extension] = []byte("a")
		files["twice"+c.Extension] = slices.Concat(data, data)
		files["padded"+c.Extension] = slices.Concat(data, make([]byte, 512))
		files["upper"+strings.ToUpper(c.Extension)] = data
	}
	for _, c := range []*codec.Codec{codec.Gzip, codec.Bzip2, codec.Default} {
		data := compress(t, c, randomLines(100))
		files["garbage"+c.Extension] = slices.Concat(data, []byte("and then some text\n"))
		files["truncated"+c.Extension] = data[:len(data)/2]
	}
	for name, data := range files {
		check(t, os.WriteFile(filepath.Join(dir, "given", name), data, 0o600))
	}
}

// giveBzip2ToSplit writes streams that end in and around line ends, and a stream whose second block starts within a
// byte. The cuts lie around each marker.
func giveBzip2ToSplit(t *testing.T, dir string) {
	var streams []byte
	for _, text := range []string{"a\nb\n", "c\nd", "e\r", "\nf\r", "g", "h", "", "\n", "\n\ni\n", "j"} {
		streams = append(streams, compress(t, codec.Bzip2, []byte(text))...)
	}
	blocks := compress(t, codec.Bzip2, bytes.Repeat([]byte(strings.Repeat("x", 200)+"\n"), 3000))
	for name, data := range map[string][]byte{"streams.bz2": streams, "blocks.bz2": blocks} {
		var cuts []byte
		for cut := 1; cut < len(data); cut++ {
			if holdsMarker(data[max(cut-2, 0):min(cut+9, len(data))]) {
				cuts = fmt.Appendln(cuts, cut)
			}
		}
		check(t, os.WriteFile(filepath.Join(dir, "split", name), data, 0o600))
		check(t, os.WriteFile(filepath.Join(dir, "cuts", name), cuts, 0o600))
	}
}

func holdsMarker(data []byte) bool {
	bits := strings.NewReplacer("[", "", "]", "", " ", "")
	return strings.Contains(bits.Replace(fmt.Sprintf("%08b", data)), fmt.Sprintf("%048b", 0x314159265359))
}

func compareSplits(t *testing.T, path string) {
	data, count := read(t, path), countRecords
	if strings.HasSuffix(path, ".bz2") {
		count = countLines
	}
	answers := read(t, path+".txt")
	if len(answers) == 0 {
		t.Errorf("%s was not split", path)
	}
	for line := range bytes.Lines(answers) {
		var start, end int64
		var want int
		_, err := fmt.Sscan(string(line), &start, &end, &want)
		check(t, err)
		if got := count(t, data, start, end); got != want {
			t.Errorf("%s from %d to %d has %d records, and %d in Hadoop", filepath.Base(path), start, end, got, want)
		}
	}
}

func countRecords(t *testing.T, data []byte, start, end int64) int {
	r, err := seqfile.NewReader(bytes.NewReader(data), int64(len(data)), start, end, seqfile.AsText)
	check(t, err)
	defer r.Close()
	for count := 0; ; count++ {
		if _, _, err = r.Next(); errors.Is(err, io.EOF) {
			return count
		}
		check(t, err)
	}
}

// countLines applies the rule that codec.SplitReader states.
func countLines(t *testing.T, data []byte, start, end int64) int {
	r := codec.NewSplitReader(bytes.NewReader(data), start, end)
	defer r.Close()
	own, err := io.ReadAll(r)
	check(t, err)
	r.Continue()
	rest, err := io.ReadAll(r)
	check(t, err)
	text, count := append(own, rest...), 0
	for at := 0; at <= len(own) && at < len(text); at++ {
		if at == 0 && start == 0 || at > 0 && (text[at-1] == '\n' || text[at-1] == '\r' && text[at] != '\n') {
			count++
		}
	}
	return count
}
