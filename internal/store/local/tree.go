package local

import (
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// tree is a directory tree, by absolute paths: the machine's own, or one that is confined to a folder.
type tree interface {
	stat(name string) (fs.FileInfo, error)
	lstat(name string) (fs.FileInfo, error)
	open(name string, flag int, perm fs.FileMode) (*os.File, error)
	mkdir(name string, perm fs.FileMode) error
	remove(name string) error
	removeAll(name string) error
	chmod(name string, mode fs.FileMode) error
	touch(name string, modified time.Time) error
	// at calls a system call of the "at" family with a folder and a name that together mean the given path.
	at(name string, call func(dirfd int, name string) error) error
}

type machine struct{}

func (machine) stat(name string) (fs.FileInfo, error)     { return os.Stat(name) }
func (machine) lstat(name string) (fs.FileInfo, error)    { return os.Lstat(name) }
func (machine) mkdir(name string, perm fs.FileMode) error { return os.Mkdir(name, perm) }
func (machine) remove(name string) error                  { return os.Remove(name) }
func (machine) removeAll(name string) error               { return os.RemoveAll(name) }
func (machine) chmod(name string, mode fs.FileMode) error { return os.Chmod(name, mode) }
func (machine) touch(name string, t time.Time) error      { return os.Chtimes(name, time.Time{}, t) }

func (machine) open(name string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(name, flag, perm)
}

func (machine) at(name string, call func(int, string) error) error { return call(unix.AT_FDCWD, name) }

// confined is a tree out of which no path and no link leads.
type confined struct{ root *os.Root }

func relative(name string) string {
	if name == "/" {
		return "."
	}
	return strings.TrimPrefix(name, "/")
}

func (c confined) stat(name string) (fs.FileInfo, error)  { return c.root.Stat(relative(name)) }
func (c confined) lstat(name string) (fs.FileInfo, error) { return c.root.Lstat(relative(name)) }
func (c confined) remove(name string) error               { return c.root.Remove(relative(name)) }
func (c confined) removeAll(name string) error            { return c.root.RemoveAll(relative(name)) }

func (c confined) mkdir(name string, perm fs.FileMode) error {
	return c.root.Mkdir(relative(name), perm)
}

func (c confined) chmod(name string, mode fs.FileMode) error {
	return c.root.Chmod(relative(name), mode)
}

func (c confined) touch(name string, t time.Time) error {
	return c.root.Chtimes(relative(name), time.Time{}, t)
}

func (c confined) open(name string, flag int, perm fs.FileMode) (*os.File, error) {
	return c.root.OpenFile(relative(name), flag, perm)
}

func (c confined) at(name string, call func(int, string) error) error {
	dir, err := c.open(path.Dir(name), os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer dir.Close()
	return call(int(dir.Fd()), path.Base(relative(name)))
}
