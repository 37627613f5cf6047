package fsshell

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"slices"

	"kozo/internal/store"
	"kozo/internal/store/resolve"
)

const (
	// parallelFiles is how many files are worked on at once. Small files spend their time waiting for a server.
	parallelFiles = 16
	// maxParallelFiles bounds what -t may ask for.
	maxParallelFiles = 256
	// smallFile is the size up to which a file is fetched ahead of its turn.
	smallFile = 1 << 20
)

// ahead yields each input, in order, with the result of work on it. For the inputs that early picks, work starts ahead
// of their turn, several at once, and so must neither print nor report.
func ahead[In, Out any](inputs []In, early func(In) bool, work func(In) Out) iter.Seq2[In, Out] {
	return func(yield func(In, Out) bool) {
		started := map[int]chan Out{}
		next := 0
		for i, input := range inputs {
			for next = max(next, i+1); next < len(inputs) && len(started) < parallelFiles; next++ {
				if later := inputs[next]; early(later) {
					result := make(chan Out, 1)
					started[next] = result
					go func() { result <- work(later) }()
				}
			}
			var output Out
			if result, ok := started[i]; ok {
				output = <-result
				delete(started, i)
			} else {
				output = work(input)
			}
			if !yield(input, output) {
				return
			}
		}
	}
}

func (it item) isRemote() bool {
	return !it.isStdin() && !it.IsLocal() && !resolve.IsEmbedded(it.Location)
}

// independent reports whether the items are all on servers, and none is or holds another, so that the order in which
// they are changed does not matter.
func independent(items []item) bool {
	seen := make(map[string]bool, len(items))
	for _, it := range items {
		if !it.isRemote() || seen[it.Path] {
			return false
		}
		seen[it.Path] = true
	}
	return !slices.ContainsFunc(items, func(it item) bool {
		for above := it.Location; above.Path != "/"; {
			if above = above.Parent(); seen[above.Path] {
				return true
			}
		}
		return false
	})
}

// changeAll yields each item with the error of changing it, and makes several changes at once where that gives the same
// result.
func changeAll(items []item, change func(item) error) iter.Seq2[item, error] {
	together := independent(items)
	return ahead(items, func(item) bool { return together }, func(it item) error { return it.wrap(change(it)) })
}

// changeEach is changeAll that reports the errors.
func (sh *shell) changeEach(items []item, change func(item) error) {
	for _, err := range changeAll(items, change) {
		sh.fail(err)
	}
}

// prefetched yields the items in order. Those on a server that want picks have been through fetch.
func prefetched(items []item, want func(item) bool, fetch func(*item)) iter.Seq[item] {
	early := func(it item) bool { return it.exists && it.isRemote() && want(it) }
	return func(yield func(item) bool) {
		for _, it := range ahead(items, early, func(it item) item {
			if early(it) {
				fetch(&it)
			}
			return it
		}) {
			if !yield(it) {
				return
			}
		}
	}
}

// listAhead yields the items, and meanwhile lists the folders that come next. One that fails is listed again in its
// turn, by when it may have been made readable.
func (sh *shell) listAhead(items []item) iter.Seq[item] {
	return prefetched(items, item.isDir, func(it *item) { it.listing, _ = it.Store.List(sh.ctx, it.Path) })
}

// readAhead yields the items, and meanwhile fetches the small files that come next.
func (sh *shell) readAhead(items []item) iter.Seq[item] {
	small := func(it item) bool { return !it.isDir() && it.info.Size <= smallFile }
	return prefetched(items, small, func(it *item) {
		content := make([]byte, it.info.Size+1)
		var n int
		err := sh.read(*it, func(f store.File) (err error) {
			if n, err = f.ReadAt(content, 0); errors.Is(err, io.EOF) && n < len(content) {
				return nil
			}
			return err
		})
		if n < len(content) || err != nil { // or else it has grown
			it.fetched = &fetched{bytes.NewReader(content[:n]), err}
		}
	})
}

// fetched is a store.File that was read ahead, or the reason why it could not be.
type fetched struct {
	*bytes.Reader
	err error
}

func (fetched) Close() error { return nil }
