package fsshell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"kozo/internal/store"
	"kozo/internal/store/remote"
)

// transfer copies or moves files and folders. It lists all the sources before it writes anything, so that it knows
// the total, and so that it ends even if a destination lies inside a source by way of a link.
type transfer struct {
	*shell
	move           bool
	failuresBefore int
	// keep holds the letters of the attributes to preserve: times, ownership, permissions.
	keep string
	// dirs has parents before their children.
	dirs, files []*step
	dirsMade    bool
	batches     []*batch
	byTarget    map[store.Location]*step
	// moving holds the files that a move takes away. None may be replaced, since it may not have been read yet.
	moving map[identity]bool
}

// step is one file or folder to copy.
type step struct {
	src, dst item
	// inFolder says that dst's parent is a folder, or is planned as one, and fresh that it did not exist.
	inFolder, fresh bool
	// batch is the new folder that dst is or is in, if that appears whole.
	batch *batch
	err   error
}

// batch is a new folder that is built under a hidden name and then renamed, or else removed.
type batch struct {
	hidden, final item
	failed        bool
}

func (sh *shell) newTransfer(move bool) *transfer {
	t := &transfer{shell: sh, move: move, failuresBefore: sh.failures, byTarget: map[store.Location]*step{}}
	if sh.has("p") {
		t.keep = cmp.Or(sh.flags["p"], "top")
	}
	return t
}

// run carries out the plan, and reports errors in its order.
func (t *transfer) run() {
	sources := make([]item, len(t.files))
	t.moving = map[identity]bool{}
	for i, s := range t.files {
		if sources[i] = s.src; t.move {
			t.moving[s.src.identity()] = true
		}
	}
	defer runtime.KeepAlive(remote.TakeBallast())
	m := t.startMeter(sources)
	t.parallel(t.dirs, t.makeDir)
	t.dirsMade = !slices.ContainsFunc(t.dirs, func(s *step) bool { return s.err != nil })
	t.parallel(t.files, func(s *step) error {
		defer m.addFile()
		return t.copyFile(s, m)
	})
	m.stop()
	if t.move {
		// Only now, since one source may be a link to another.
		copied := slices.DeleteFunc(slices.Clone(t.files), func(s *step) bool { return s.err != nil })
		t.parallel(copied, func(s *step) error { return t.removeSource(s.src) })
	}
	for _, s := range t.files {
		t.settle(s)
	}
	for _, s := range slices.Backward(t.dirs) {
		if s.err == nil {
			s.err = t.preserve(s)
		}
		if s.err == nil && t.move && t.failures == t.failuresBefore {
			s.err = t.removeSource(s.src)
		}
		t.settle(s)
	}
	for _, b := range t.batches {
		t.fail(t.publish(b))
	}
}

func (t *transfer) parallel(steps []*step, do func(*step) error) {
	var group errgroup.Group
	limit, _ := strconv.Atoi(t.flags["t"])
	if limit < 1 {
		limit = parallelFiles
	}
	group.SetLimit(min(limit, maxParallelFiles))
	for _, s := range steps {
		group.Go(func() error {
			if s.err = t.ctx.Err(); s.err == nil {
				s.err = do(s)
			}
			return nil
		})
	}
	_ = group.Wait() // each step keeps its own error
}

func (t *transfer) settle(s *step) {
	if t.fail(s.err); s.err != nil && s.batch != nil {
		s.batch.failed = true
	}
}

func (t *transfer) publish(b *batch) error {
	err := errors.New("was not made, because a part of it could not be copied")
	if !b.failed {
		if err = b.final.Store.Rename(t.ctx, b.hidden.Path, b.final.Path); err == nil {
			return nil
		}
	}
	return errors.Join(b.final.wrap(err), b.hidden.Store.RemoveAll(context.WithoutCancel(t.ctx), b.hidden.Path))
}

// keepsMode reports whether the copy of src will get its mode, once it is written.
func (t *transfer) keepsMode(src item) bool {
	return strings.ContainsAny(t.keep, "pa") && !src.isStdin()
}

// makeDir closes the copy of a folder that not everyone may read until it is filled, since its files may rely on that.
func (t *transfer) makeDir(s *step) error {
	err := s.dst.Store.Mkdir(t.ctx, s.dst.Path)
	if err == nil && t.keepsMode(s.src) && s.src.info.Mode&0o055 != 0o055 {
		err = s.dst.Store.Change(t.ctx, s.dst.Path, store.Attributes{Mode: fromOctal(0o700)})
	}
	return s.dst.wrap(err)
}

func (t *transfer) copyFile(s *step, m *meter) (err error) {
	if !s.fresh {
		if s.dst, err = s.dst.lookUp(t.ctx); err != nil {
			return err
		}
	}
	switch {
	case s.dst.isDir(), s.dst.exists && !t.has("f"):
		return s.dst.wrap(fs.ErrExist)
	case t.move && isSameFile(s.src, s.dst):
		return fmt.Errorf("`%s' to `%s': are identical", s.src.name, s.dst.name)
	case s.dst.exists && t.moving[s.dst.identity()]:
		return fmt.Errorf("`%s' to `%s': would replace another file that is being moved", s.src.name, s.dst.name)
	}
	opts := store.CreateOptions{
		Replace: t.has("f"), Durable: t.move, Unseen: s.batch != nil, Checked: s.inFolder && t.dirsMade, Private: t.keepsMode(s.src), Size: s.src.info.Size,
	}
	if server, ok := s.dst.Store.(store.Copier); ok && s.src.Store == s.dst.Store {
		err = s.dst.wrap(server.Copy(t.ctx, s.src.Path, s.dst.Path, opts))
		m.addBytes(opts.Size)
	} else {
		err = t.write(s.dst, opts, func(w io.Writer) error { return t.copyFrom(s.src, w, m) })
	}
	if err != nil {
		return err
	}
	return t.preserve(s)
}

// removeSource removes a link, and not the files that it leads to.
func (t *transfer) removeSource(src item) error {
	for above := src.parent; above != nil; above = above.parent {
		if above.info.Link {
			return nil
		}
	}
	if !src.isDir() && !src.info.Link {
		now, err := src.lookUp(t.ctx)
		if err != nil {
			return err
		}
		if now.info.Size != src.info.Size || !now.info.ModTime.Equal(src.info.ModTime) {
			return src.wrap(errors.New("changed while it was copied, so it was not removed"))
		}
	}
	dropChecksum(src)
	return src.wrap(src.Store.Remove(t.ctx, src.Path))
}

func (t *transfer) preserve(s *step) error {
	if t.keep == "" || s.src.isStdin() || isDevice(s.dst) {
		return nil
	}
	if strings.Contains(t.keep, "o") {
		// Like cp(1), keep the owner where that is allowed and the name is known. The mode is meant for that group.
		_ = s.dst.Store.Change(t.ctx, s.dst.Path, store.Attributes{Owner: s.src.info.Owner, Group: s.src.info.Group})
	}
	var to store.Attributes
	if strings.Contains(t.keep, "t") {
		to.ModTime = s.src.info.ModTime
	}
	if t.keepsMode(s.src) {
		to.Mode = fromOctal(toOctal(s.src.info.Mode))
	}
	return s.dst.wrap(s.dst.Store.Change(t.ctx, s.dst.Path, to))
}
