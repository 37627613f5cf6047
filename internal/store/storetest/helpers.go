package storetest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"kozo/internal/problem"
	"kozo/internal/store"
)

// Noise returns bytes that depend on their number alone.
func Noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data)
	return data
}

// Put writes a file, in the place of any other.
func Put(ctx context.Context, s store.Store, name string, data []byte) error {
	return create(ctx, s, name, data, store.CreateOptions{Replace: true, Size: int64(len(data))})
}

func create(ctx context.Context, s store.Store, name string, data []byte, opts store.CreateOptions) error {
	upload, err := s.Create(ctx, name, opts)
	if err != nil {
		return err
	}
	if _, err = upload.Write(data); err == nil {
		err = upload.Commit(ctx)
	}
	return errors.Join(err, upload.Abort(ctx))
}

// Get reads a file.
func Get(ctx context.Context, s store.Store, name string) ([]byte, error) {
	f, err := s.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(store.Reader(f))
}

// WantFile compares a file's bytes.
func WantFile(t *testing.T, s store.Store, name string, want []byte) {
	t.Helper()
	if got, err := Get(t.Context(), s, name); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("%s gave %d bytes, %.40q, and %v; want %d, %.40q", name, len(got), got, err, len(want), want)
	}
}

// WantNames compares the names in a folder, with spaces between them.
func WantNames(t *testing.T, s store.Store, dir, want string) {
	t.Helper()
	entries, err := s.List(t.Context(), dir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name
	}
	if got := strings.Join(names, " "); err != nil || got != want {
		t.Fatalf("%s gave %q and %v, want %q", dir, got, err, want)
	}
}

// WantProblem looks for some words in an error, and others in its fix.
func WantProblem(t *testing.T, err error, cause, fix string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(problem.FixOf(err), fix) {
		t.Fatalf("got %v with the fix %q, want %q and %q", err, problem.FixOf(err), cause, fix)
	}
}
