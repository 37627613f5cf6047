package fsshell

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"kozo/internal/store"
)

// splitLast separates the sources from the destination, which is "." if there is only one argument.
func splitLast(args []string) (sources []string, destination string) {
	if len(args) == 1 {
		return args, "."
	}
	return args[:len(args)-1], args[len(args)-1]
}

// destination expands a pattern that must mean one path.
func (sh *shell) destination(pattern string) (item, error) {
	items, err := sh.glob(pattern)
	if err != nil {
		return item{}, err
	}
	if len(items) > 1 {
		return item{}, pathError{pattern, errors.New("Too many matches")} //nolint:staticcheck // Hadoop's words
	}
	return sh.provide(items[0])
}

func noParent(dst item) error {
	return fmt.Errorf("%w: `%s'", dst.wrap(fs.ErrNotExist), dst.qualified())
}

// checkDestination refuses a destination that cannot take that many sources.
func (sh *shell) checkDestination(dst item, sources int, needsParent bool) error {
	switch {
	case dst.isDir():
		return nil
	case sources > 1 && dst.exists:
		return dst.wrap(store.ErrNotDir)
	case sources > 1:
		return dst.wrap(fs.ErrNotExist)
	case dst.exists && !sh.has("f"):
		return dst.wrap(fs.ErrExist)
	case dst.exists:
		return nil
	case dst.looksLikeDir():
		return noParent(dst)
	case !needsParent:
		return nil
	}
	parent, err := item{Location: dst.Parent(), name: dst.name}.lookUp(sh.ctx)
	if err == nil {
		parent, err = sh.provide(parent)
	}
	if err == nil && !parent.exists {
		return noParent(dst)
	}
	return err
}

// targetOf returns where src goes: into dst if that is a folder, and otherwise to dst itself.
func (sh *shell) targetOf(src, dst item) (target item, err error) {
	if target = dst; dst.isDir() {
		target = dst.child(src.Name())
	}
	switch {
	case !src.isDir() || !src.Contains(target.Location):
		return target, nil
	case src.Path == target.Path:
		return target, fmt.Errorf("`%s' to `%s': are identical", src.name, target.qualified())
	}
	return target, fmt.Errorf("`%s' to `%s': is a subdirectory of itself", src.name, target.name)
}

func (sh *shell) put(args []string) error           { return sh.fromLocal(args, false) }
func (sh *shell) moveFromLocal(args []string) error { return sh.fromLocal(args, true) }
func (sh *shell) get(args []string) error           { return sh.toLocal(args, false) }
func (sh *shell) moveToLocal(args []string) error   { return sh.toLocal(args, true) }

// fromLocal makes missing parents, as Hadoop 0.20 and 1.x did. So does cp.
func (sh *shell) fromLocal(args []string, move bool) error {
	names, pattern := splitLast(args)
	dst, err := sh.destination(pattern)
	if err != nil {
		return err
	}
	if slices.Equal(names, []string{"-"}) && !move {
		return sh.copyAll([]item{stdin()}, dst, false, false)
	}
	return sh.copyAll(sh.localSources(names), dst, false, move)
}

func (sh *shell) toLocal(args []string, move bool) error {
	patterns, name := splitLast(args)
	dst, err := sh.local(name)
	if err != nil {
		return err
	}
	return sh.copyAll(sh.expand(patterns), dst, true, move)
}

func (sh *shell) cp(args []string) error {
	patterns, pattern := splitLast(args)
	dst, err := sh.destination(pattern)
	if err != nil {
		return err
	}
	return sh.copyAll(sh.expand(patterns), dst, false, false)
}

func (sh *shell) copyAll(sources []item, dst item, needsParent, move bool) error {
	if err := sh.checkDestination(dst, len(sources), needsParent); err != nil {
		return err
	}
	defer sh.trapSignals()()
	t := sh.newTransfer(move)
	for _, src := range sources {
		if !sh.found(src) {
			continue
		}
		target, err := sh.targetOf(src, dst)
		if err == nil && move {
			err = sh.guard(src)
		}
		if sh.fail(err); err == nil {
			t.plan(&step{src: src, dst: target, inFolder: dst.isDir()})
		}
	}
	t.run()
	return nil
}

func (sh *shell) getmerge(args []string) error {
	patterns, name := splitLast(args)
	dst, err := sh.local(name)
	switch {
	case err != nil:
		return err
	case dst.isDir():
		return dst.wrap(store.ErrIsDir)
	case dst.info.Link && dst.IsLocal() && !isDevice(dst):
		if dst.Path, err = filepath.EvalSymlinks(dst.Path); err != nil {
			return dst.wrap(err)
		}
	}
	var files []item
	sh.each(patterns, func(it item) (err error) {
		entries := []item{it}
		if it.isDir() {
			entries, err = sh.children(it)
		}
		files = append(files, slices.DeleteFunc(entries, item.isDir)...)
		return err
	})
	if sh.status != 0 {
		return nil
	}
	defer sh.trapSignals()()
	m := sh.startMeter(files)
	defer m.stop()
	return sh.write(dst, store.CreateOptions{Replace: true}, func(w io.Writer) error {
		for it := range sh.readAhead(files) {
			if err := sh.copyFrom(it, w, m); err != nil {
				return err
			}
			m.addFile()
			if sh.has("nl") && (it.info.Size > 0 || !sh.has("skip-empty-file")) {
				if _, err := io.WriteString(w, "\n"); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (sh *shell) appendToFile(args []string) error {
	names, pattern := splitLast(args)
	dst, err := sh.destination(pattern)
	if err != nil {
		return err
	}
	sources := []item{stdin()}
	if !slices.Contains(names, "-") {
		sources = sh.localSources(names)
	} else if len(names) > 1 {
		return errors.New("stdin (-) must be the sole input argument when present")
	}
	// An append cannot be taken back, so every source is checked first.
	for _, src := range sources {
		if sh.found(src) && src.isDir() {
			sh.fail(src.wrap(store.ErrIsDir))
		} else if isSameFile(src, dst) {
			sh.fail(fmt.Errorf("`%s' to `%s': are identical", src.name, dst.name))
		}
	}
	if sh.status != 0 {
		return nil
	}
	if !dst.exists {
		// Another appender may get there first.
		if err := sh.createEmpty(dst); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return sh.append(dst, func(w io.Writer) error {
		for _, src := range sources {
			if err := sh.copyFrom(src, w, nil); err != nil {
				return err
			}
		}
		return nil
	})
}
