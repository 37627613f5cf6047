package trial

import (
	"context"

	"kozo/internal/store"
)

// rationed resolves names to files that fail with errEnough after maxRead bytes. Without it, a reader would search
// all of a huge file that has no line ends.
type rationed struct{ store.Resolver }

func (r rationed) Resolve(ctx context.Context, name string) (store.Location, error) {
	loc, err := r.Resolver.Resolve(ctx, name)
	loc.Store = rationedStore{loc.Store}
	return loc, err
}

type rationedStore struct{ store.Store }

func (s rationedStore) Open(ctx context.Context, path string) (store.File, error) {
	file, err := s.Store.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	return &rationedFile{File: file}, nil
}

type rationedFile struct {
	store.File
	read int
}

func (f *rationedFile) ReadAt(p []byte, offset int64) (int, error) {
	if f.read >= maxRead {
		return 0, errEnough
	}
	f.read += len(p)
	return f.File.ReadAt(p, offset)
}
