package storetest

import (
	"crypto/rand"
	"fmt"
	"io"
	"testing"

	"golang.org/x/sync/errgroup"

	"kozo/internal/store"
)

// Benchmark writes and reads one large file and many small ones, each time in an empty folder that open gives.
func Benchmark[S store.Store](b *testing.B, open func() (S, string)) {
	for _, load := range []struct {
		name        string
		files, size int
	}{{"large", 1, 1 << 30}, {"small", 5000, 1 << 10}} {
		s, dir := open()
		data := make([]byte, min(load.size, 1<<20))
		_, _ = rand.Read(data) // never fails
		run := func(name string, step func(file string) error) {
			b.Run(load.name+"/"+name, func(b *testing.B) {
				b.SetBytes(int64(load.files * load.size))
				b.ReportAllocs()
				for b.Loop() {
					var steps errgroup.Group
					steps.SetLimit(16)
					for i := range load.files {
						steps.Go(func() error { return step(fmt.Sprintf("%s/%d", dir, i)) })
					}
					if err := steps.Wait(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		run("write", func(file string) error {
			u, err := s.Create(b.Context(), file, store.CreateOptions{Size: int64(load.size)})
			for written := 0; written < load.size && err == nil; written += len(data) {
				_, err = u.Write(data)
			}
			if err != nil {
				return err
			}
			return u.Commit(b.Context())
		})
		run("read", func(file string) error {
			f, err := s.Open(b.Context(), file)
			if err != nil {
				return err
			}
			defer f.Close()
			_, err = io.CopyBuffer(struct{ io.Writer }{io.Discard}, store.Reader(f), make([]byte, len(data)))
			return err
		})
	}
}
