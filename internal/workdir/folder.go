package workdir

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"kozo/internal/problem"
)

// watchNodes is the size of tree from which a watcher is cheaper than a look at every file.
const watchNodes = 100

// Folder is one slot's working folder, for one attempt at a time.
type Folder struct {
	// Dir is absolute.
	Dir string

	cache *Cache
	// stamps has, for each node, how its copy looked when it was last known to be pristine.
	stamps  []stamp
	watcher *watcher
}

// A stamp changes whenever its file does.
type stamp struct {
	inode             uint64
	size              int64
	modified, changed unix.Timespec
	mode              uint32
}

func stampOf(path string) (stamp, error) {
	var stat unix.Stat_t
	if err := unix.Lstat(path, &stat); err != nil {
		return stamp{}, &fs.PathError{Op: "lstat", Path: path, Err: err}
	}
	return stamp{stat.Ino, stat.Size, stat.Mtim, stat.Ctim, uint32(stat.Mode)}, nil //nolint:unconvert // 16 bits on macOS
}

func (s stamp) isDir() bool { return s.mode&unix.S_IFMT == unix.S_IFDIR }

func (s stamp) sameContent(t stamp) bool {
	return s.inode == t.inode && s.size == t.size && s.modified == t.modified
}

// NewFolder makes the working folder of a slot. It copies the shipped files, so call it when the slot is first needed.
func (c *Cache) NewFolder(slot int) (*Folder, error) {
	f := &Folder{Dir: filepath.Join(c.scratch.Dir, "slot-"+strconv.Itoa(slot)), cache: c, stamps: make([]stamp, len(c.nodes))}
	if len(c.nodes) >= watchNodes {
		f.watcher = newWatcher()
		c.scratch.mu.Lock()
		c.scratch.watchers = append(c.scratch.watchers, f.watcher)
		c.scratch.mu.Unlock()
	}
	if err := f.create(c.root); err != nil {
		return nil, fmt.Errorf("make working folder: %w", errors.Join(err, removeTree(f.Dir)))
	}
	f.watcher.touched()
	return f, nil
}

func (f *Folder) pathOf(n *node) string {
	if n == f.cache.root {
		return f.Dir
	}
	return f.Dir + "/" + n.path
}

// create copies a node and all below it to a place where nothing is.
func (f *Folder) create(n *node) (err error) {
	from, to := filepath.Join(f.cache.dir, n.path), f.pathOf(n)
	switch {
	case n.mode.IsDir():
		if err := os.Mkdir(to, n.mode.Perm()); err != nil {
			return err
		}
		for _, child := range n.children {
			if err := f.create(child); err != nil {
				return err
			}
		}
		f.watcher.add(to, n)
		return f.seal(n)
	case n.mode&fs.ModeSymlink != 0:
		var target string
		if target, err = os.Readlink(from); err == nil {
			err = os.Symlink(target, to)
		}
	case n.shared && os.Link(from, to) == nil:
	default:
		if err := copyProgram(from, to, n); err != nil {
			return err
		}
		return f.seal(n)
	}
	if err == nil {
		f.stamps[n.index], err = stampOf(to)
	}
	return err
}

// seal dates a file or folder in the past, so that the next write shows however soon it comes, and takes its stamp.
func (f *Folder) seal(n *node) (err error) {
	if err = os.Chtimes(f.pathOf(n), time.Time{}, n.modified); err == nil {
		f.stamps[n.index], err = stampOf(f.pathOf(n))
	}
	return err
}

// copyProgram copies a file that may be executed at once. A child that is forked while the copy is open for writing
// keeps it open until its own exec, and the copy cannot run until then (ETXTBSY). So forks wait, except for large data.
func copyProgram(from, to string, n *node) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	if n.size <= 1<<20 || startsAsProgram(source) {
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
	}
	return writeCopy(to, n.mode.Perm(), source)
}

func startsAsProgram(file io.ReaderAt) bool {
	var magic [4]byte
	_, _ = file.ReadAt(magic[:], 0)
	return string(magic[:]) == "\x7fELF" || string(magic[:2]) == "#!"
}

// writeCopy leaves the work to the kernel, which clones the blocks where the file system can.
func writeCopy(to string, mode fs.FileMode, source io.Reader) error {
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, source)
	return errors.Join(err, file.Close())
}

// Reset makes the folder pristine again, once an attempt's processes are gone. It returns the relative names of the
// first files that the attempt made or rewrote, and saves them under keepIn unless that is empty. A name that could
// not be saved says so. After an error neither the folder nor the attempt's output can be trusted: fail the job.
func (f *Folder) Reset(keepIn string) (left []string, err error) {
	r := repair{Folder: f, keeper: keeper{cache: f.cache, from: f.Dir, to: keepIn}}
	if err := r.run(); err != nil {
		return nil, fmt.Errorf("reset working folder: %w", err)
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
	case now == was && !(r.deep && was.isDir()):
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
	if err := removeTree(path); err != nil {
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
		if err := removeTree(filepath.Join(r.Dir, name)); err != nil {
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
