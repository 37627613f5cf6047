package s3

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"kozo/internal/store"
	"kozo/internal/store/staging"
)

const (
	marker = "_SUCCESS"
	// A file of up to smallFile bytes waits in memory for the commit, which takes one request instead of three,
	// while all such files of the job come to no more than smallFiles.
	smallFile, smallFiles = 256 << 10, 8 << 20
)

// stage is a job's output as uploads to their final keys, which nobody sees until Commit completes them. No byte is
// copied, apart from the side files that scripts put in the hidden sibling folder.
type stage struct {
	store       *Store
	dir, hidden string
	inMemory    atomic.Int64
	// handOver is set on a branch.
	handOver store.HandOver

	mu sync.Mutex
	// uploads are all that were started and not discarded.
	uploads map[*upload]struct{}
	kept    []*draft
	aborted bool
}

func (s *Store) newStage(dir, tag string) *stage {
	return &stage{store: s, dir: dir, hidden: staging.Prefix(dir) + tag, uploads: map[*upload]struct{}{}}
}

// Stage implements store.Store.
func (s *Store) Stage(ctx context.Context, dir, tag string) (store.Staging, error) {
	st := s.newStage(dir, tag)
	err := s.vacant(ctx, dir, false)
	if err == nil {
		err = s.checkParents(ctx, dir)
	}
	if err == nil { // a job that may not write here should learn so before it runs
		err = s.mark(ctx, st.hidden)
	}
	if err != nil {
		return nil, failed("create", dir, err)
	}
	return st, nil
}

func (st *stage) Draft(attempt string) store.Draft { return &draft{stage: st, attempt: attempt} }

func (st *stage) Commit(ctx context.Context, marked bool) error {
	entries, err := st.entries(ctx, marked)
	if err == nil {
		err = st.store.locked(ctx, st.dir, func(ctx context.Context, held *lock) error { return st.store.publish(ctx, held, entries) })
	}
	if err != nil {
		return failed("create", st.dir, err)
	}
	// The output stands, whatever becomes of the leftovers. Abort tries again and reports.
	_ = st.Abort(ctx)
	return nil
}

// entries lists the output. Of two files with one name, the one that was kept later wins, as in Hadoop.
func (st *stage) entries(ctx context.Context, marked bool) ([]entry, error) {
	s, prefix := st.store, prefixOf(st.dir)
	objects, err := s.below(ctx, st.hidden, 0)
	if err != nil {
		return nil, err
	}
	sideFiles := map[string][]entry{}
	for _, key := range keysOf(objects) {
		if attempt, name, _ := strings.Cut(strings.TrimPrefix(key, prefixOf(st.hidden)), "/"); name != "" {
			sideFiles[attempt] = append(sideFiles[attempt], s.copyOf(key, prefix+name, ifAbsent()))
		}
	}

	st.mu.Lock()
	defer st.mu.Unlock()
	if st.aborted {
		return nil, fs.ErrClosed
	}
	byKey := map[string]entry{}
	for _, d := range st.kept {
		for _, side := range sideFiles[d.attempt] {
			byKey[side.key] = side
		}
		for _, f := range d.files {
			byKey[f.key] = entry{f.object, f.publish}
		}
	}
	if marked {
		byKey[prefix+marker] = s.emptyEntry(prefix + marker)
	} else if len(byKey) == 0 {
		byKey[prefix] = s.emptyEntry(prefix)
	}
	return slices.Collect(maps.Values(byKey)), nil
}

func (st *stage) Abort(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	st.mu.Lock()
	st.aborted = true
	uploads := slices.Collect(maps.Keys(st.uploads))
	st.mu.Unlock()
	if err := each(uploads, func(u *upload) error { return u.Abort(ctx) }); err != nil {
		return err
	}
	return failed("remove", st.hidden, st.clear(ctx, uploads))
}

// clear removes the hidden folder, and the uploads noted in it other than those that are settled.
func (st *stage) clear(ctx context.Context, settled []*upload) error {
	if err := st.store.deleteKey(ctx, prefixOf(st.hidden)); err != nil { // first: see putHidden
		return err
	}
	objects, err := st.store.below(ctx, st.hidden, 0)
	if err != nil {
		return err
	}
	known := map[string]bool{}
	for _, u := range settled {
		known[u.signature] = true
	}
	unknown := slices.DeleteFunc(slices.Clone(objects), func(o types.Object) bool { return known[path.Base(*o.Key)] })
	if err := each(unknown, func(o types.Object) error { return st.abortNoted(ctx, o) }); err != nil {
		return err
	}
	return st.store.deleteKeys(ctx, keysOf(objects))
}

func (st *stage) forget(f *draftFile) {
	st.inMemory.Add(-f.held)
	st.mu.Lock()
	defer st.mu.Unlock()
	delete(st.uploads, f.upload)
}
