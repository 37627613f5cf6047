package store

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// ResolvePattern resolves a name for Glob. It escapes the current folder's own name, or a path typed in "run[2]"
// would mean a file in "run2".
func ResolvePattern(ctx context.Context, resolver Resolver, pattern string) (Location, error) {
	loc, err := resolver.Resolve(ctx, pattern)
	if scheme, _, _ := SplitURI(pattern); err != nil || scheme != "" || path.IsAbs(pattern) || !loc.IsLocal() {
		return loc, err
	}
	up, below := "./", path.Clean(pattern)+"/"
	for strings.HasPrefix(below, "../") {
		up, below = up+"../", below[len("../"):]
	}
	loc, err = resolver.Resolve(ctx, up)
	loc.Path = path.Join(Escape(loc.Path), below)
	return loc, err
}

// Match is a file or a folder that Glob found.
type Match struct {
	Location Location
	Info     Info
}

// Glob expands loc's path by Hadoop's rules: *, ?, [a-z], [^a] or [!a], {a,b/c}, and a backslash to escape. Wildcards
// match names that start with a dot, and never a slash. The matches are sorted by path. A missing path with no
// wildcard is fs.ErrNotExist; a pattern that matches nothing gives an empty list.
func Glob(ctx context.Context, loc Location) ([]Match, error) {
	patterns, err := expandBraces(loc.Path)
	if err != nil {
		return nil, err
	}
	var matches []Match
	for _, pattern := range patterns {
		found, err := glob(ctx, loc, path.Clean(pattern))
		if err != nil {
			return nil, err
		}
		matches = append(matches, found...)
	}
	if len(matches) == 0 && !HasWildcard(loc.Path) {
		return nil, &fs.PathError{Op: "stat", Path: loc.String(), Err: fs.ErrNotExist}
	}
	slices.SortStableFunc(matches, func(a, b Match) int { return strings.Compare(a.Location.Path, b.Location.Path) })
	return matches, nil
}

// glob matches a pattern whose braces hold no slash, one element at a time.
func glob(ctx context.Context, root Location, pattern string) ([]Match, error) {
	root.Path = "/"
	found := []Match{{Location: root}}
	elements := strings.Split(pattern[1:], "/")
	for i, element := range elements {
		last := i == len(elements)-1
		var err error
		if HasWildcard(element) {
			found, err = matchEntries(ctx, found, element, last)
		} else {
			found, err = descend(ctx, found, Unescape(element), last)
		}
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// descend adds name to each folder. Only a last element needs to be looked up.
func descend(ctx context.Context, dirs []Match, name string, last bool) ([]Match, error) {
	found := dirs[:0]
	for _, dir := range dirs {
		m := Match{Location: dir.Location.Join(name)}
		if last {
			var err error
			if m.Info, err = m.Location.Store.Stat(ctx, m.Location.Path); errors.Is(err, fs.ErrNotExist) {
				continue
			} else if err != nil {
				return nil, err
			}
		}
		found = append(found, m)
	}
	return found, nil
}

// matchEntries returns the entries of dirs that element matches. A folder on the way that is itself called
// "run [2]" stands for itself if nothing matches, so that relative paths work inside it.
func matchEntries(ctx context.Context, dirs []Match, element string, last bool) ([]Match, error) {
	matches, illegal := NameMatcher(element)
	var found, literal []Match
	for _, dir := range dirs {
		entries, err := dir.Location.Store.List(ctx, dir.Location.Path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, ErrNotDir) {
			return nil, err
		}
		for _, entry := range entries {
			switch {
			case !last && !entry.IsDir():
			case illegal == nil && matches(entry.Name):
				found = append(found, Match{dir.Location.Join(entry.Name), entry})
			case !last && entry.Name == element:
				literal = append(literal, Match{dir.Location.Join(entry.Name), entry})
			}
		}
	}
	switch {
	case len(found) > 0:
		return found, nil
	case len(literal) == 0 && illegal != nil:
		return nil, illegal
	}
	return literal, nil
}
