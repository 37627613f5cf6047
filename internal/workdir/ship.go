package workdir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"kozo/internal/problem"
	"kozo/internal/store"
)

const (
	// maxDepth stops a link that leads back to its own folder, before the system's own limit of 32 or 40 links does.
	maxDepth = 30
	// shareBytes is the size from which slots share a shipped file, folder or archive rather than copy it.
	shareBytes = 64 << 20
)

// File is a file, folder or archive to put in each working folder.
type File struct {
	// Source is a name for a store.Resolver, and Name is a relative path in the working folder.
	Source, Name string
	// Unpack makes Name a folder with the archive's contents, if Source ends as an archive's name does.
	Unpack bool
	// Writable lets scripts write to their copy.
	Writable bool
	// Copy, if set, is read in place of Source, which is on another machine.
	Copy string
}

// Sources has the local path of each file that comes as it is from the local disk, by its name in a working folder.
func Sources(files []File) map[string]string {
	sources := map[string]string{}
	for _, file := range files {
		if local := file.localPath(); local != "" && sources[file.Name] == "" {
			sources[file.Name] = local
		}
	}
	return sources
}

// localPath is empty unless the file comes as it is from the local disk.
func (f File) localPath() string {
	if local := strings.TrimPrefix(f.Source, "file:"); filepath.IsAbs(local) && !f.Unpack {
		return filepath.Clean(local)
	}
	return ""
}

// Cache holds the pristine files from which working folders are made. It is safe for concurrent use.
type Cache struct {
	scratch *Scratch
	dir     string
	root    *node
	// nodes lists the tree, each folder before its contents.
	nodes   []*node
	sources map[string]string

	keptBytes, keptFiles atomic.Int64
}

// A node is a file, link or folder of the cache.
type node struct {
	index int
	// path is relative, and "." for the root.
	path     string
	mode     fs.FileMode
	size     int64
	modified time.Time
	children map[string]*node
	// shared files are hard links to the cache's own.
	shared bool
}

// Ship fetches the files into the scratch folder, once for each Scratch. Of two with one name, the first counts.
// Every file becomes executable, as in Hadoop.
func Ship(ctx context.Context, resolver store.Resolver, scratch *Scratch, files []File) (*Cache, error) {
	c := &Cache{scratch: scratch, dir: filepath.Join(scratch.Dir, "shipped"), sources: Sources(files)}
	if len(files) == 0 {
		c.root = &node{path: ".", mode: fs.ModeDir | 0o700, modified: settled(time.Now())}
		c.nodes = []*node{c.root}
		return c, nil
	}
	if err := os.Mkdir(c.dir, 0o700); err != nil {
		return nil, fmt.Errorf("ship files: %w", err)
	}
	root, err := os.OpenRoot(c.dir)
	if err != nil {
		return nil, fmt.Errorf("ship files: %w", err)
	}
	defer root.Close()
	for _, file := range files {
		if err := fetch(ctx, resolver, root, file); err != nil {
			return nil, fmt.Errorf("ship %s: %w", file.Source, err)
		}
	}
	if c.root, err = c.list("."); err != nil {
		return nil, fmt.Errorf("ship files: %w", err)
	}
	c.share()
	return c, nil
}

func fetch(ctx context.Context, resolver store.Resolver, root *os.Root, file File) error {
	name := filepath.Clean(file.Name)
	if !filepath.IsLocal(name) || name == "." {
		return problem.New(problem.Launch, "the name %q is not inside the working folder", file.Name).
			WithFix("put a plain name after the #")
	}
	if _, err := root.Lstat(name); err == nil {
		return nil
	}
	from, err := resolver.Resolve(ctx, cmp.Or(file.Copy, file.Source))
	if err != nil {
		return err
	}
	info, err := from.Store.Stat(ctx, from.Path)
	if err != nil {
		return &problem.Error{Kind: problem.Launch, Err: err}
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	to := sink{ctx: ctx, root: root, writable: file.Writable}
	if unpack := unpackerFor(from.Path); file.Unpack && unpack != nil && !info.Mode.IsDir() {
		return to.unpack(name, from, info.Size, unpack)
	}
	return to.download(name, from, info, 0)
}

// A sink writes below its root, and nowhere else.
type sink struct {
	ctx      context.Context
	root     *os.Root
	writable bool
}

func (s sink) download(name string, from store.Location, info store.Info, depth int) error {
	if info.Mode.IsRegular() {
		file, err := from.Store.Open(s.ctx, from.Path)
		if err != nil {
			return err
		}
		defer file.Close()
		var content io.Reader = io.NewSectionReader(file, 0, info.Size)
		if local, ok := file.(*os.File); ok {
			content = local // which the kernel can copy or clone
		}
		return s.file(name, info.Mode, info.ModTime, content)
	}
	if !info.Mode.IsDir() {
		if depth > 0 {
			return nil // a socket or a broken link in a folder has no bytes to ship
		}
		return errors.New("it is neither a file nor a folder")
	}
	if depth == maxDepth {
		return problem.New(problem.Launch, "%s is %d folders deep, so a link probably leads back to its own folder", from.Path, depth).
			WithFix("pack the folder with tar, which keeps links, and ship it with -archives")
	}
	entries, err := from.Store.List(s.ctx, from.Path)
	if err != nil {
		return err
	}
	if err := s.root.Mkdir(name, info.Mode.Perm()|0o700); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := s.download(path.Join(name, entry.Name), from.Join(entry.Name), entry, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// file keeps the time as well as the bytes, because Python's compiled files are only valid with it.
func (s sink) file(name string, mode fs.FileMode, modified time.Time, content io.Reader) error {
	mode = mode.Perm()&^0o222 | 0o500
	if s.writable {
		mode |= 0o200
	}
	file, err := s.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	for err == nil {
		if err = s.ctx.Err(); err == nil {
			_, err = io.CopyN(file, content, 16<<20)
		}
	}
	if err == io.EOF { //nolint:errorlint // only a bare EOF is a clean end
		err = nil
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return s.root.Chtimes(name, time.Time{}, settled(modified))
}

// settled moves a recent time into the past. File systems round times, by up to two seconds, and a write must
// never leave the time as it was.
func settled(t time.Time) time.Time {
	if age := time.Since(t); age.Abs() < 3*time.Second {
		return t.Add(age - 3*time.Second)
	}
	return t
}

// list reads the tree at a relative path into nodes. A folder's size is that of its contents.
func (c *Cache) list(name string) (*node, error) {
	info, err := os.Lstat(filepath.Join(c.dir, name))
	if err != nil {
		return nil, err
	}
	n := &node{index: len(c.nodes), path: name, mode: info.Mode(), size: info.Size(), modified: info.ModTime()}
	c.nodes = append(c.nodes, n)
	if !info.IsDir() {
		return n, nil
	}
	entries, err := os.ReadDir(filepath.Join(c.dir, name))
	if err != nil {
		return nil, err
	}
	n.size, n.modified, n.children = 0, settled(n.modified), make(map[string]*node, len(entries))
	for _, entry := range entries {
		child, err := c.list(filepath.Join(name, entry.Name()))
		if err != nil {
			return nil, err
		}
		n.children[entry.Name()] = child
		n.size += child.size
	}
	return n, nil
}

// share marks the large read-only items. No mode stops root, so each of root's slots has copies, which cost nothing
// where the file system can clone.
func (c *Cache) share() {
	if os.Geteuid() == 0 {
		return
	}
	var mark func(*node)
	mark = func(n *node) {
		n.shared = n.mode.IsRegular() && n.mode&0o200 == 0
		for _, child := range n.children {
			mark(child)
		}
	}
	for _, item := range c.root.children {
		if item.size >= shareBytes {
			mark(item)
		}
	}
}
