package local

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

func TestGrowingFileKeepsEveryByte(t *testing.T) {
	data := make([]byte, cachedSize+7<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	r := rand.New(rand.NewPCG(1, 1))
	for _, size := range []int{cachedSize, cachedSize + 1, cachedSize + 1<<20, len(data) - 1234} {
		file, err := os.Create(filepath.Join(t.TempDir(), "part"))
		if err != nil {
			t.Fatal(err)
		}
		growing := &growingFile{file: file}
		for rest := data[:size]; len(rest) > 0; {
			piece := min(len(rest), 1<<r.IntN(23))
			if n, err := growing.Write(rest[:piece]); n != piece || err != nil {
				t.Fatalf("wrote %d of %d bytes: %v", n, piece, err)
			}
			rest = rest[piece:]
		}
		if err := growing.Close(); err != nil {
			t.Fatal(err)
		}
		if got, err := os.ReadFile(file.Name()); err != nil || !bytes.Equal(got, data[:size]) {
			t.Errorf("of %d bytes, %d came back or some differ; error %v", size, len(got), err)
		}
	}
}
