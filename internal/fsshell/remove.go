package fsshell

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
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
	for _, src := range sources {
		if sh.found(src) {
			sh.fail(sh.moveOne(src, dst))
		}
	}
	return nil
}

func (sh *shell) moveOne(src, dst item) error {
	if err := sh.guard(src); err != nil {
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
	t.add(src, dst)
	t.run()
	return nil
}

func (sh *shell) rm(args []string) error {
	var items []item
	for _, pattern := range args {
		found, err := sh.glob(pattern)
		if !sh.has("f") || !errors.Is(err, fs.ErrNotExist) {
			sh.fail(err)
		}
		items = append(items, found...)
	}
	for _, it := range items {
		if (it.exists || !sh.has("f")) && sh.found(it) {
			sh.fail(it.wrap(sh.removeOne(it)))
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
