package fsshell

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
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
