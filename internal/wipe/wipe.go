// Package wipe removes folders in which scripts have run.
package wipe

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Tree is os.RemoveAll, even where a script took away the right to read or change a folder. It follows no link.
func Tree(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // RemoveAll reports what is still in the way
		}
		return nil
	})
	return os.RemoveAll(path)
}
