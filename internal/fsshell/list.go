package fsshell

import (
	"cmp"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// lister is the state of -ls. Its columns only ever widen.
type lister struct {
	*shell
	replicas, owner, group, size int
}

func (sh *shell) ls(args []string) error {
	if len(args) == 0 {
		args = []string{"."}
		if home, err := sh.literal("."); err == nil {
			_, err = sh.provide(home)
			sh.fail(err)
		}
	}
	l := lister{shell: sh, replicas: 3, size: 10}
	sh.each(args, func(it item) error {
		if it.isDir() && !sh.has("d") {
			return l.folder(it)
		}
		l.widen([]item{it})
		l.line(it)
		return nil
	})
	return nil
}

func (l *lister) folder(dir item) error {
	entries, err := l.children(dir)
	if err != nil || len(entries) == 0 {
		return err
	}
	// Hadoop neither counts nor sorts a recursive listing, and fits its columns to a hundred entries at a time.
	batch := 100
	if !l.has("R") {
		batch = len(entries)
		slices.SortStableFunc(entries, l.compare)
		if !l.has("C") {
			l.printf("Found %d items\n", len(entries))
		}
	}
	for some := range slices.Chunk(entries, batch) {
		l.widen(some)
		lines := slices.Values(some)
		if l.has("R") {
			lines = l.listAhead(some)
		}
		for it := range lines {
			if l.line(it); l.has("R") && it.isDir() {
				l.fail(l.folder(it))
			}
		}
	}
	return nil
}

func (l *lister) compare(a, b item) int {
	if l.has("r") {
		a, b = b, a
	}
	switch {
	case l.has("t"):
		return b.info.ModTime.Compare(a.info.ModTime)
	case l.has("S"):
		return cmp.Compare(b.info.Size, a.info.Size)
	}
	return strings.Compare(a.Path, b.Path)
}

func (l *lister) widen(items []item) {
	for _, it := range items {
		l.owner = max(l.owner, len(it.info.Owner))
		l.group = max(l.group, len(it.info.Group))
		l.size = max(l.size, len(strconv.FormatInt(it.info.Size, 10)))
	}
}

func (l *lister) line(it item) {
	name := it.name
	if l.has("q") {
		name = strings.Map(graphicOnly, name)
	}
	if l.has("C") {
		l.printf("%s\n", name)
		return
	}
	kind, replicas := "-", strconv.Itoa(it.info.Replication)
	if it.isDir() {
		kind, replicas = "d", "-"
	}
	l.printf("%s%s %*s ", kind, permissions(it.info.Mode), l.replicas, replicas)
	if l.owner > 0 {
		l.printf("%-*s ", l.owner, it.info.Owner)
	}
	if l.group > 0 {
		l.printf("%-*s ", l.group, it.info.Group)
	}
	l.printf("%*s %s %s\n", l.size, l.formatSize(it.info.Size), it.info.ModTime.Local().Format("2006-01-02 15:04"), name)
}

func graphicOnly(r rune) rune {
	if unicode.IsGraphic(r) {
		return r
	}
	return '?'
}

// permissions writes a mode as rwxr-xr-x.
func permissions(mode fs.FileMode) string {
	text := mode.Perm().String()[1:]
	switch {
	case mode&fs.ModeSticky == 0:
		return text
	case mode&1 == 0:
		return text[:8] + "T"
	}
	return text[:8] + "t"
}
