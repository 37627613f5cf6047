package fsshell

import (
	"errors"
	"io/fs"
	"os"
)

// children lists a folder, without the links that lead nowhere.
func (sh *shell) children(dir item) ([]item, error) {
	if leadsBack(dir) {
		return nil, dir.wrap(errors.New("is a link to a folder that holds it"))
	}
	infos, err := dir.Store.List(sh.ctx, dir.Path)
	if err != nil {
		return nil, dir.wrap(err)
	}
	items := make([]item, 0, len(infos))
	for _, info := range infos {
		if info.Mode&fs.ModeSymlink == 0 {
			it := dir.child(info.Name)
			it.info, it.exists, it.parent = info, true, &dir
			items = append(items, it)
		}
	}
	return items, nil
}

// leadsBack reports whether a walk has come by a link to a folder that it is already in.
func leadsBack(dir item) bool {
	if !dir.info.Link {
		return false
	}
	target, ok := fileOnDisk(dir)
	for above := dir.parent; ok && above != nil; above = above.parent {
		if folder, ok := fileOnDisk(*above); ok && os.SameFile(target, folder) {
			return true
		}
	}
	return false
}

// fileOnDisk identifies an item of the local or the embedded store.
func fileOnDisk(it item) (fs.FileInfo, bool) {
	disk, ok := it.Store.(interface {
		Identify(path string) (fs.FileInfo, error)
	})
	if !ok {
		return nil, false
	}
	info, err := disk.Identify(it.Path)
	return info, err == nil
}

// walk calls do for it and, if recursive, for all below it, parents first. It reports errors and goes on, but not
// into a folder for which do returned an error. fs.SkipDir is not reported.
func (sh *shell) walk(it item, recursive bool, do func(item) error) {
	err := do(it)
	if err == nil && recursive && it.isDir() {
		var entries []item
		entries, err = sh.children(it)
		for _, entry := range entries {
			sh.walk(entry, true, do)
		}
	}
	if !errors.Is(err, fs.SkipDir) {
		sh.fail(it.wrap(err))
	}
}

// eachBelow is each, with a walk from every match.
func (sh *shell) eachBelow(patterns []string, recursive bool, do func(item) error) {
	sh.each(patterns, func(it item) error {
		sh.walk(it, recursive, do)
		return nil
	})
}
