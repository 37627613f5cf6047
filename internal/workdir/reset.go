package workdir

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"kozo/internal/problem"
	"kozo/internal/wipe"
)

// Reset makes the folder pristine again, once an attempt's processes are gone. It returns the relative names of the
// first files that the attempt made or rewrote, and saves them under keepIn unless that is empty. A name that could
// not be saved says so. After an error neither the folder nor the attempt's output can be trusted, and every later
// call fails too.
func (f *Folder) Reset(keepIn string) (left []string, err error) {
	r := repair{Folder: f, keeper: keeper{cache: f.cache, from: f.Dir, to: keepIn}}
	if f.spoilt == nil {
		f.spoilt = r.run()
	}
	if f.spoilt != nil {
		return nil, fmt.Errorf("reset working folder: %w", f.spoilt)
	}
	slices.Sort(r.keeper.left)
	return r.keeper.left, nil
}

// A repair is one Reset.
type repair struct {
	*Folder
	keeper keeper
	// deep looks into every folder, and not only at the entries of one.
	deep bool
}

func (r *repair) run() error {
	touched, known := r.watcher.touched()
	r.deep = !known
	if _, err := r.check(r.cache.root); err != nil || !known {
		return err
	}
	if len(touched) == 0 && !r.keeper.sawHardLink {
		return nil
	}
	// Parents come first, so that no path leads through a link that a script put in place of a folder.
	for _, dir := range slices.SortedFunc(maps.Keys(touched), func(a, b *node) int { return a.index - b.index }) {
		if err := r.checkFolder(dir); err != nil {
			return err
		}
	}
	if r.keeper.sawHardLink { // writes through a second name are reported for that name's folder only
		r.deep = true
		if _, err := r.check(r.cache.root); err != nil {
			return err
		}
	}
	r.watcher.touched() // the repair's own events
	return nil
}

// check puts a node right, and reports whether it had to be made anew. Its parent must be a real folder.
func (r *repair) check(n *node) (replaced bool, err error) {
	path, was := r.pathOf(n), r.stamps[n.index]
	now, err := stampOf(path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return false, err
	case now == was && (!r.deep || !was.isDir()):
		return false, nil
	case was.isDir() && now.isDir():
		return false, r.checkFolder(n)
	case n.shared:
		if now.sameContent(was) && now.mode == was.mode {
			return false, nil // other slots' links alter the time of change
		}
		if err := r.checkShared(n); err != nil {
			return false, err
		}
	}
	if err == nil && !now.sameContent(was) {
		r.keeper.keep(n.path)
	}
	if err := wipe.Tree(path); err != nil {
		return false, err
	}
	return true, r.create(n)
}

// checkFolder puts a real folder's entries right.
func (r *repair) checkFolder(dir *node) error {
	path, was := r.pathOf(dir), r.stamps[dir.index]
	now, err := stampOf(path)
	if err != nil {
		return err
	}
	altered := now != was
	if altered {
		if err := os.Chmod(path, dir.mode.Perm()); err != nil {
			return err
		}
		r.watcher.add(path, dir) // it may be a new folder with the old name
		if err := r.removeStrangers(dir); err != nil {
			return err
		}
	}
	for _, child := range dir.children {
		replaced, err := r.check(child)
		if err != nil {
			return err
		}
		altered = altered || replaced
	}
	if altered {
		return r.seal(dir)
	}
	return nil
}

func (r *repair) removeStrangers(dir *node) error {
	entries, err := os.ReadDir(r.pathOf(dir))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if dir.children[entry.Name()] != nil {
			continue
		}
		name := filepath.Join(dir.path, entry.Name())
		r.keeper.keep(name)
		if err := wipe.Tree(filepath.Join(r.Dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// checkShared fails if a script overrode a shared file's mode and wrote to it: other attempts may have read that.
func (r *repair) checkShared(n *node) error {
	original := filepath.Join(r.cache.dir, n.path)
	info, err := os.Lstat(original)
	if err != nil {
		return err
	}
	if info.Size() != n.size || !info.ModTime().Equal(n.modified) {
		return problem.New(problem.Failure, "a script changed %s, which is read-only and, being large, shared by all tasks", n.path).
			WithFix("have the script write to a copy under another name")
	}
	return os.Chmod(original, n.mode.Perm())
}
