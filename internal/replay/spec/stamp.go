package spec

import (
	"hash/fnv"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"kozo/internal/job"
)

// maxSummed is the size of the largest file that is known by its content. A larger one is known by its time.
const maxSummed = 64 << 10

// Stamp tells whether a local file is still as it was.
type Stamp struct {
	Path string
	Size int64
	// Mark is a checksum or a time.
	Mark uint64
}

// Changed reports whether the file differs now, or is gone.
func (s Stamp) Changed() bool {
	now, ok := stamp(s.Path)
	return !ok || now != s
}

// stampScripts covers the shipped files, and those that the commands name by an absolute path.
func stampScripts(j *job.Job, shipped map[string]string) (stamps []Stamp) {
	paths := slices.Collect(maps.Values(shipped))
	for _, stage := range j.Stages() {
		paths = append(paths, stage.Args...)
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) })
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if s, ok := stamp(path); ok {
			stamps = append(stamps, s)
		}
	}
	return stamps
}

func stamp(path string) (Stamp, bool) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return Stamp{}, false
	}
	if info.Size() == 0 {
		return Stamp{Path: path}, true // reading one under /proc might never end
	}
	if info.Size() > maxSummed {
		return Stamp{path, info.Size(), uint64(info.ModTime().UnixNano())}, true
	}
	content, err := os.ReadFile(path)
	sum := fnv.New64a()
	sum.Write(content)
	return Stamp{path, info.Size(), sum.Sum64()}, err == nil
}
