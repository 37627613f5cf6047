package fsshell

import (
	"errors"
	"io/fs"
	"iter"
	"path"
	"path/filepath"

	"kozo/internal/store"
)

// glob returns what a pattern matches, or one item that does not exist for a missing path with no wildcard.
func (sh *shell) glob(pattern string) ([]item, error) {
	loc, err := store.ResolvePattern(sh.ctx, sh.resolver, pattern)
	if err != nil {
		return nil, err
	}
	matches, err := store.Glob(sh.ctx, loc)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(matches) == 0 && !store.HasWildcard(pattern) {
		loc.Path = store.Unescape(loc.Path)
		return []item{{Location: loc, name: store.Unescape(pattern)}}, nil
	}
	if err != nil {
		return nil, pathError{pattern, err}
	}
	if len(matches) == 0 {
		return nil, pathError{pattern, fs.ErrNotExist}
	}
	nameOf, err := sh.namer(pattern)
	if err != nil {
		return nil, err
	}
	items := make([]item, len(matches))
	for i, m := range matches {
		items[i] = item{Location: m.Location, name: nameOf(m.Location.Path), info: m.Info, exists: true}
	}
	return items, nil
}

// namer returns a function that writes an absolute path in the form that pattern has.
func (sh *shell) namer(pattern string) (func(string) string, error) {
	scheme, authority, file := store.SplitURI(pattern)
	switch {
	case scheme != "":
		return func(name string) string { return scheme + "://" + authority + name }, nil
	case path.IsAbs(file):
		return func(name string) string { return name }, nil
	}
	current, err := sh.resolver.Resolve(sh.ctx, ".")
	return func(name string) string {
		relative, _ := filepath.Rel(current.Path, name) // both are absolute
		if scheme, _, _ := store.SplitURI(relative); scheme != "" {
			return "./" + relative // a folder whose name ends in a colon must not pass for a scheme
		}
		return relative
	}, err
}

// expand globs each pattern, and reports those that match nothing.
func (sh *shell) expand(patterns []string) []item {
	var items []item
	for pattern, found := range sh.globAll(patterns) {
		if sh.fail(found.err); errors.Is(found.err, fs.ErrNotExist) {
			sh.hint(pattern)
		}
		items = append(items, found.items...)
	}
	return items
}

type globbed struct {
	items []item
	err   error
}

func (sh *shell) globAll(patterns []string) iter.Seq2[string, globbed] {
	onServer := func(pattern string) bool {
		loc, err := sh.resolver.Resolve(sh.ctx, pattern)
		return err == nil && item{Location: loc}.isRemote()
	}
	return ahead(patterns, onServer, func(pattern string) (found globbed) {
		found.items, found.err = sh.glob(pattern)
		return found
	})
}
