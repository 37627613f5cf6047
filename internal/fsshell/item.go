package fsshell

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"net/url"
	"path"
	"slices"
	"strings"

	"kozo/internal/problem"
	"kozo/internal/show"
	"kozo/internal/store"
	"kozo/internal/store/resolve"
)

// item is a path that a verb works on.
type item struct {
	store.Location
	// name is the path in the form that the user gave: relative, absolute or a URI.
	name   string
	info   store.Info
	exists bool
	// parent is set on an item that was found by listing a folder.
	parent *item
	// listing or fetched is set on a folder or a file that was read ahead.
	listing []store.Info
	fetched *fetched
}

func (it item) isDir() bool { return it.exists && it.info.IsDir() }

// identity is the same for every name of an item that exists: through links, and under a server's other addresses.
type identity struct {
	store.FileID
	store store.Store
	path  string
}

func (it item) identity() identity {
	switch id := it.info.ID; {
	case id == store.FileID{}:
		return identity{store: it.Store, path: it.Path}
	case it.isRemote():
		return identity{FileID: id, path: it.Path}
	default:
		return identity{FileID: id}
	}
}

func isSameFile(a, b item) bool { return a.exists && b.exists && a.identity() == b.identity() }

// child names an entry of a folder, without looking for it.
func (it item) child(name string) item {
	entry := item{Location: it.Join(name), name: strings.TrimSuffix(it.name, "/") + "/" + name}
	if it.name == "." {
		entry.name = name
	}
	return entry
}

// qualified is the URI with the server's address. The embedded store has none.
func (it item) qualified() string {
	if resolve.IsEmbedded(it.Location) {
		return it.Path
	}
	return it.String()
}

// looksLikeDir reports whether the name can only mean a folder.
func (it item) looksLikeDir() bool {
	_, last := path.Split(it.name)
	return last == "" || last == "." || last == ".."
}

// lookUp fills in whether the item exists, and what it is.
func (it item) lookUp(ctx context.Context) (item, error) {
	var err error
	it.info, err = it.Store.Stat(ctx, it.Path)
	if it.exists = err == nil; errors.Is(err, fs.ErrNotExist) {
		return it, nil
	}
	return it, it.wrap(err)
}

// literal looks up a name that is not a pattern.
func (sh *shell) literal(name string) (item, error) {
	loc, err := sh.resolver.Resolve(sh.ctx, name)
	if err != nil {
		return item{}, err
	}
	return item{Location: loc, name: name}.lookUp(sh.ctx)
}

// local looks up a name that is a local file if it is bare, and is not a pattern.
func (sh *shell) local(name string) (item, error) {
	loc, err := sh.resolver.Local(sh.ctx, name)
	if err != nil {
		return item{}, err
	}
	return item{Location: loc, name: name}.lookUp(sh.ctx)
}

// localSources looks up the sources of -put, and reports those that are missing.
func (sh *shell) localSources(names []string) []item {
	var items []item
	for _, name := range names {
		it, err := sh.local(name)
		// Hadoop takes a space here only as %20, so scripts write that.
		if decoded, badEscape := url.PathUnescape(name); err == nil && !it.exists && badEscape == nil && decoded != name {
			it, err = sh.local(decoded)
		}
		if sh.fail(err); err == nil {
			items = append(items, it)
		}
	}
	return items
}

// found reports an item that does not exist.
func (sh *shell) found(it item) bool {
	if !it.exists {
		sh.fail(it.wrap(fs.ErrNotExist))
		sh.hint(it.name)
	}
	return it.exists
}

// hint tells a newcomer that a missing path is on the local disk. It does not point the way to removing it.
func (sh *shell) hint(name string) {
	if strings.HasPrefix(sh.verb.name, "rm") || sh.verb.name == "test" {
		return
	}
	if hint := sh.resolver.LocalHint(sh.ctx, name); hint != "" {
		sh.Log("WARN", hint)
	}
}

// each calls do for all that the patterns match, and reports errors and missing paths.
func (sh *shell) each(patterns []string, do func(item) error) {
	sh.eachOf(slices.Values(sh.expand(patterns)), do)
}

func (sh *shell) eachOf(items iter.Seq[item], do func(item) error) {
	for it := range items {
		if sh.found(it) {
			sh.fail(it.wrap(do(it)))
		}
	}
}

// guard keeps `kozo fs -rm -r /data`, typed with a cluster in mind, away from this machine's /data.
func (sh *shell) guard(it item) error {
	if scheme, _, _ := store.SplitURI(it.name); !sh.Native || !it.IsLocal() || scheme != "" {
		return nil
	}
	refusal := problem.New(problem.Failure, "kozo fs removes or moves a local path only when it is written as file://").
		WithFix("Write %s for the local path, or an hdfs:// or s3:// path for another store", show.Command("file://"+store.Escape(it.Path)))
	return it.wrap(refusal)
}
