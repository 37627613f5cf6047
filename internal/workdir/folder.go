package workdir

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"kozo/internal/wipe"
)

// watchNodes is the size of tree from which a watcher is cheaper than a look at every file.
const watchNodes = 100

// copiers is how many files of one folder are copied at once. More would only wait for the folder's lock.
const copiers = 4

// Folder is one slot's working folder, for one attempt at a time.
type Folder struct {
	// Dir is absolute.
	Dir string

	cache *Cache
	// stamps has, for each node, how its copy looked when it was last known to be pristine.
	stamps  []stamp
	watcher *watcher
	// spoilt is why the folder could not be reset.
	spoilt error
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
		return nil, fmt.Errorf("make working folder: %w", errors.Join(err, wipe.Tree(f.Dir)))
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
		if err := f.fill(n); err != nil {
			return err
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

// fill creates what a folder holds, several files at once where they are many.
func (f *Folder) fill(dir *node) error {
	var files errgroup.Group
	files.SetLimit(copiers)
	for _, child := range dir.children {
		if !child.mode.IsDir() && len(dir.children) > copiers {
			files.Go(func() error { return f.create(child) })
		} else if err := f.create(child); err != nil {
			return errors.Join(err, files.Wait())
		}
	}
	return files.Wait()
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
