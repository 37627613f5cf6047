package resolve

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"kozo/internal/show"
	"kozo/internal/store"
)

// LocalHint explains a bare path that is missing on the default store but is there on the local disk, and gives the
// two ways to fix it, on one line. For any other name it returns "".
func (r *Resolver) LocalHint(ctx context.Context, name string) string {
	if scheme, _, _ := store.SplitURI(name); scheme != "" {
		return ""
	}
	meant, err := r.Resolve(ctx, name)
	if err != nil || meant.IsLocal() {
		return ""
	}
	onDisk := r.onDisk(name)
	if found, _ := store.Glob(ctx, onDisk); len(found) == 0 {
		return ""
	}
	if found, err := store.Glob(ctx, meant); len(found) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	where := meant.Root
	if IsEmbedded(meant) {
		where = "kozo's embedded store"
	}
	copied := path.Clean(name)
	for store.HasWildcard(copied) {
		copied = path.Dir(copied)
	}
	put := fmt.Sprintf("hadoop fs -put %s %[1]s", show.Command(copied))
	if copied == "." {
		put = "hadoop fs -put " + name + " ."
	}
	return fmt.Sprintf("%s is on the local disk, but a bare path is on %s. Either copy it there (%s) or name the local one (%s)",
		name, where, put, show.Command("file://"+onDisk.Path))
}
