package fsshell

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"kozo/internal/store"
)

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
