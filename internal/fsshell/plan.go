package fsshell

import (
	"crypto/rand"
	"errors"
	"io/fs"

	"kozo/internal/store"
	"kozo/internal/store/resolve"
)

// plan plans the copy of a source and all below it.
func (t *transfer) plan(s *step) {
	var err error
	if s.src.isDir() {
		err = t.planDir(s)
	} else {
		err = t.planFile(s)
	}
	if t.fail(err); err != nil && s.batch != nil {
		s.batch.failed = true
	}
}

func (t *transfer) planFile(s *step) error {
	if !s.src.info.Mode.IsRegular() && (s.src.parent != nil || t.move) {
		return s.src.wrap(errors.New("is not a regular file"))
	}
	// Two sources of one name: the first wins, or with -f the last, however the copies are timed.
	if earlier, ok := t.byTarget[s.dst.Location]; ok {
		if earlier.src.isDir() || !t.has("f") {
			return s.dst.wrap(fs.ErrExist)
		}
		earlier.src = s.src
		return nil
	}
	t.byTarget[s.dst.Location] = s
	t.files = append(t.files, s)
	return nil
}

func (t *transfer) planDir(s *step) error {
	entries, err := t.children(s.src)
	if err != nil {
		return err
	}
	if earlier, ok := t.byTarget[s.dst.Location]; ok {
		if !earlier.src.isDir() {
			return s.dst.wrap(store.ErrNotDir)
		}
		s.dst, s.batch = earlier.dst, earlier.batch
	} else if err := t.claimDir(s); err != nil {
		return err
	}
	s.src.listing = nil
	t.dirs = append(t.dirs, s)
	for entry := range t.listAhead(entries) {
		t.plan(&step{src: entry, dst: s.dst.child(entry.Name()), inFolder: true, fresh: !s.dst.exists, batch: s.batch})
	}
	return nil
}

func (t *transfer) claimDir(s *step) (err error) {
	if !s.fresh {
		if s.dst, err = s.dst.lookUp(t.ctx); err != nil {
			return err
		}
	}
	if s.dst.exists && !s.dst.isDir() {
		return s.dst.wrap(store.ErrNotDir)
	}
	t.byTarget[s.dst.Location] = s
	// A move goes file by file, each safe before its source goes. S3 would rename a folder by copying it again.
	if !s.fresh && !s.dst.exists && !t.move && !resolve.IsS3(s.dst.Location) {
		final := s.dst
		s.dst.Location = final.Parent().Join(".kozo-" + rand.Text() + "._COPYING_")
		s.batch = &batch{hidden: s.dst, final: final}
		t.batches = append(t.batches, s.batch)
	}
	return nil
}
