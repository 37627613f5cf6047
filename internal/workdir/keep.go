package workdir

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Limits on the files that are saved from working folders.
const (
	keepAttemptFiles = 100
	keepAttemptBytes = 64 << 20
	keepJobFiles     = 10_000
	keepJobBytes     = 256 << 20
)

// A keeper saves the files that one attempt left. It copies them, because logs are often on another disk and must be
// plain private files. A file that cannot be saved never fails the job.
type keeper struct {
	cache    *Cache
	from, to string

	left        []string
	bytes       int64
	sawHardLink bool
}

// keep saves the regular files at or below a relative path. It follows no link.
func (k *keeper) keep(name string) {
	_ = filepath.WalkDir(filepath.Join(k.from, name), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return nil //nolint:nilerr // the other files are still worth saving
		case len(k.left) == keepAttemptFiles:
			k.sawHardLink = true // for all we know
			return fs.SkipAll
		case entry.IsDir() && entry.Name() == "__pycache__":
			return fs.SkipDir
		case entry.IsDir():
			_ = os.Chmod(path, 0o700)
		case entry.Type().IsRegular() && !isNoise(entry.Name()):
			name := strings.TrimPrefix(path, k.from+"/")
			if !k.save(name, entry) && k.to != "" {
				name += " (not kept)"
			}
			k.left = append(k.left, name)
		}
		return nil
	})
}

func isNoise(name string) bool {
	return strings.HasSuffix(name, ".pyc") || strings.HasSuffix(name, ".pyo") || strings.HasPrefix(name, ".nfs")
}

func (k *keeper) save(name string, entry fs.DirEntry) bool {
	info, err := entry.Info()
	if err != nil {
		return false
	}
	k.sawHardLink = k.sawHardLink || info.Sys().(*syscall.Stat_t).Nlink > 1
	size := info.Size()
	if k.to == "" || k.bytes+size > keepAttemptBytes || k.cache.keptFiles.Add(1) > keepJobFiles {
		return false
	}
	if k.cache.keptBytes.Add(size) > keepJobBytes {
		k.cache.keptBytes.Add(-size)
		return false
	}
	k.bytes += size
	source, err := os.Open(filepath.Join(k.from, name))
	if err != nil {
		return false
	}
	defer source.Close()
	to := filepath.Join(k.to, name)
	return os.MkdirAll(filepath.Dir(to), 0o700) == nil && writeCopy(to, 0o600, io.LimitReader(source, size)) == nil
}
