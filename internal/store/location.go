package store

import (
	"path"
	"strings"
)

// LocalRoot is the Root of every location on the local disk.
const LocalRoot = "file:"

// Location is a path on a store.
type Location struct {
	Store Store
	// Root is the scheme and authority as Hadoop prints them: "file:" or "hdfs://host:8020".
	Root string
	Path string
}

// String is the URI as Hadoop prints it, with nothing escaped.
func (l Location) String() string { return l.Root + l.Path }

// IsLocal reports whether Path is a path of this machine.
func (l Location) IsLocal() bool { return l.Root == LocalRoot }

// Name is the last element of the path, and empty for the root.
func (l Location) Name() string { return l.Path[strings.LastIndexByte(l.Path, '/')+1:] }

// Join returns the location of a relative path below l.
func (l Location) Join(name string) Location {
	l.Path = path.Join(l.Path, name)
	return l
}

// Parent returns the folder that holds l. The root is its own parent.
func (l Location) Parent() Location {
	l.Path = path.Dir(l.Path)
	return l
}

// Contains reports whether other is l or lies below it, going by names alone.
func (l Location) Contains(other Location) bool {
	return l.Store == other.Store && (l.Path == other.Path || l.Path == "/" || strings.HasPrefix(other.Path, l.Path+"/"))
}

// SplitURI takes a name apart as Hadoop does: nothing is unescaped, and '?' and '#' belong to the path. The scheme
// of a bare path is empty. Unlike Hadoop, it takes "a:b" for a bare path, since a URI's path must start with a slash.
func SplitURI(name string) (scheme, authority, path string) {
	scheme, path, found := strings.Cut(name, ":/")
	if !found || scheme == "" || strings.Contains(scheme, "/") {
		return "", "", name
	}
	rest, found := strings.CutPrefix(path, "/")
	if !found {
		return scheme, "", "/" + path
	}
	if slash := strings.IndexByte(rest, '/'); slash >= 0 {
		return scheme, rest[:slash], rest[slash:]
	}
	return scheme, rest, ""
}
