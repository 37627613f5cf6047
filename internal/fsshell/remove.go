package fsshell

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"kozo/internal/store"
)

func (sh *shell) mv(args []string) error {
	patterns, pattern := splitLast(args)
	dst, err := sh.destination(pattern)
	if err != nil {
		return err
	}
	sources := sh.expand(patterns)
	if err := sh.checkDestination(dst, len(sources), true); err != nil {
		return err
	}
	// Each target must be free of the others too, or it would matter which source came first.
	touched := slices.Clone(sources)
	for _, src := range sources {
		touched = append(touched, dst.child(src.Name()))
	}
	together := independent(touched)
	for src, err := range ahead(sources, func(item) bool { return together }, func(src item) error { return sh.moveOne(src, dst) }) {
		if sh.found(src) {
			sh.fail(err)
		}
	}
	return nil
}

func (sh *shell) moveOne(src, dst item) error {
	if err := sh.guard(src); err != nil || !src.exists {
		return err
	}
	target, err := sh.targetOf(src, dst)
	if err != nil {
		return err
	}
	if src.Store != target.Store {
		return src.wrap(errors.New("Does not match target filesystem")) //nolint:staticcheck // Hadoop's words
	}
	return sh.rename(src, target)
}

// rename replaces nothing. From one local disk to another, it has to copy.
func (sh *shell) rename(src, dst item) error {
	err := src.Store.Rename(sh.ctx, src.Path, dst.Path)
	switch {
	case err == nil:
		dropChecksum(src)
		return nil
	case errors.Is(err, fs.ErrExist), errors.Is(err, store.ErrNotDir):
		return dst.wrap(err)
	case !errors.Is(err, syscall.EXDEV):
		return src.wrap(err)
	}
	if dst, err = dst.lookUp(sh.ctx); err != nil || dst.exists {
		return dst.wrap(cmp.Or(err, fs.ErrExist))
	}
	defer sh.trapSignals()()
	t := sh.newTransfer(true)
	t.keep = "top"
	t.plan(&step{src: src, dst: dst})
	t.run()
	return nil
}

func (sh *shell) rm(args []string) error {
	var items []item
	for _, found := range sh.globAll(args) {
		if !sh.has("f") || !errors.Is(found.err, fs.ErrNotExist) {
			sh.fail(found.err)
		}
		items = append(items, found.items...)
	}
	if sh.arePlainFiles(items) {
		return sh.removeFiles(items)
	}
	for _, it := range items {
		if (it.exists || !sh.has("f")) && sh.found(it) {
			sh.fail(it.wrap(sh.removeOne(it)))
		}
	}
	return nil
}

// arePlainFiles reports whether the items are several files of one server, none of which is to go to the trash.
func (sh *shell) arePlainFiles(items []item) bool {
	other := func(it item) bool { return !it.exists || it.isDir() || it.Store != items[0].Store }
	if len(items) < 2 || slices.ContainsFunc(items, other) || !independent(items) {
		return false
	}
	interval, err := sh.trashInterval(items[0].Location)
	return sh.has("skipTrash") || err == nil && interval <= 0
}

func (sh *shell) removeFiles(files []item) error {
	remove := func(it item) error { return it.Store.Remove(sh.ctx, it.Path) }
	if bulk, ok := files[0].Store.(store.BulkRemover); ok {
		paths := make([]string, len(files))
		for i, it := range files {
			paths[i] = it.Path
		}
		// If that fails, going file by file tells which ones stay.
		gone := bulk.RemoveFiles(sh.ctx, paths) == nil
		remove = func(it item) error {
			if gone {
				return nil
			}
			if err := it.Store.Remove(sh.ctx, it.Path); !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			return nil
		}
	}
	for it, err := range changeAll(files, remove) {
		if sh.fail(err); err == nil {
			sh.printf("Deleted %s\n", it.name)
		}
	}
	return nil
}

func (sh *shell) removeOne(it item) error {
	switch err := sh.guard(it); {
	case err != nil:
		return err
	case it.isDir() && !sh.has("r") && !sh.has("R"):
		return store.ErrIsDir
	case it.Path == "/":
		return errors.New("the root folder cannot be removed")
	}
	if !sh.has("skipTrash") {
		if moved, err := sh.moveToTrash(it); err != nil {
			return fmt.Errorf("%w. Consider using -skipTrash option", it.wrap(err))
		} else if moved {
			return nil
		}
	}
	if sh.has("safely") {
		if agreed, err := sh.confirm(it); err != nil || !agreed {
			return err
		}
	}
	remove := it.Store.Remove
	if it.isDir() {
		remove = it.Store.RemoveAll
	}
	if err := remove(sh.ctx, it.Path); err != nil {
		return err
	}
	dropChecksum(it)
	sh.printf("Deleted %s\n", it.name)
	return nil
}

// confirm asks before many files go.
func (sh *shell) confirm(it item) (bool, error) {
	limit, err := sh.conf.Int64("hadoop.shell.safely.delete.limit.num.files", 100)
	if err != nil {
		return false, err
	}
	content, complete := sh.measure(it)
	if !complete || limit <= 0 || content.files <= limit {
		return complete, nil
	}
	fmt.Fprintf(sh.Stderr, "Proceed deleting %d files? (Y or N) ", content.files)
	var answer string
	_, _ = fmt.Fscanln(sh.Stdin, &answer) // no answer is a no
	if answer = strings.ToLower(answer); answer == "y" || answer == "yes" {
		return true, nil
	}
	fmt.Fprintln(sh.Stderr, "Delete aborted at user request.")
	return false, nil
}

func (sh *shell) rmdir(args []string) error {
	sh.each(args, func(it item) error {
		if err := sh.guard(it); err != nil {
			return err
		}
		if !it.isDir() || it.info.Link {
			return store.ErrNotDir
		}
		err := it.Store.Remove(sh.ctx, it.Path)
		if sh.has("-ignore-fail-on-non-empty") && errors.Is(err, store.ErrNotEmpty) {
			return nil
		}
		return err
	})
	return nil
}
