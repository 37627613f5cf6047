package engine

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"

	"kozo/internal/store"
)

// throwaway is a store.Staging that keeps nothing. Part files go to a writer, and side files to a scratch folder.
type throwaway struct {
	dir   string
	parts io.Writer
}

func (t *throwaway) Draft(attempt string) store.Draft {
	return throwawayDraft{filepath.Join(t.dir, attempt), cmp.Or(t.parts, io.Discard)}
}

func (t *throwaway) Received(attempt string, _ []byte) store.Draft { return t.Draft(attempt) }

func (t *throwaway) Commit(context.Context, bool) error { return nil }
func (t *throwaway) Abort(context.Context) error        { return nil }

type throwawayDraft struct {
	dir string
	io.Writer
}

func (d throwawayDraft) Create(ctx context.Context, _ string) (io.WriteCloser, error) {
	return d, d.Prepare(ctx)
}

func (d throwawayDraft) Close() error                   { return nil }
func (d throwawayDraft) URI() string                    { return store.LocalRoot + d.dir }
func (d throwawayDraft) Prepare(context.Context) error  { return os.MkdirAll(d.dir, 0o700) }
func (d throwawayDraft) Keep(ctx context.Context) error { return d.Discard(ctx) }
func (d throwawayDraft) Discard(context.Context) error  { return os.RemoveAll(d.dir) }
