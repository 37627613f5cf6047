package fsshell

import (
	"errors"
	"io/fs"
)

// children lists a folder, without the links that lead nowhere.
func (sh *shell) children(dir item) ([]item, error) {
	if leadsBack(dir) {
		return nil, dir.wrap(errors.New("is a link to a folder that holds it"))
	}
	infos := dir.listing
	if dir.listing = nil; infos == nil {
		var err error
		if infos, err = dir.Store.List(sh.ctx, dir.Path); err != nil {
			return nil, dir.wrap(err)
		}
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
	for above := dir.parent; dir.info.Link && above != nil; above = above.parent {
		if isSameFile(dir, *above) {
			return true
		}
	}
	return false
}

// walk calls do for it and, if recursive, for all below it, parents first. It reports errors and goes on, but not
// into a folder for which do returned an error. fs.SkipDir is not reported.
func (sh *shell) walk(it item, recursive bool, do func(item) error) {
	err := do(it)
	if err == nil && recursive && it.isDir() {
		var entries []item
		entries, err = sh.children(it)
		for entry := range sh.listAhead(entries) {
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

// changeBelow is eachBelow for a change. A folder is changed before
// it is listed, and the files on a server several at once. changed is told of each success, in order.
func (sh *shell) changeBelow(patterns []string, recursive bool, change func(item) error, changed func(item)) {
	const batch = 1000
	var files []item
	flush := func() {
		for it, err := range changeAll(files, change) {
			if sh.fail(err); err == nil {
				changed(it)
			}
		}
		files = files[:0]
	}
	sh.eachBelow(patterns, recursive, func(it item) error {
		if it.isDir() && it.parent == nil { // it may hold files that were named before it
			flush()
		}
		if it.isDir() || !it.isRemote() {
			err := change(it)
			if err == nil {
				changed(it)
			}
			return err
		}
		if files = append(files, it); len(files) == batch {
			flush()
		}
		return nil
	})
	flush()
}
