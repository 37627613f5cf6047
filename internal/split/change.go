package split

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"sync"
	"syscall"
	"time"

	"kozo/internal/problem"
	"kozo/internal/store"
)

const (
	// sampleSize is how much of each end of a file its Fingerprint covers.
	sampleSize = 4 << 10
	// So many files are fingerprinted at once, to hide a store's latency: by the plan, and by each map once its
	// script's pipes are closed.
	planProbes, mapProbes = 16, 3
	// appendLag is the time allowed between an append's setting a file's time and its setting the size.
	appendLag = 50 * time.Millisecond
)

// Fingerprint tells a file that was appended to from one that was written afresh.
type Fingerprint struct {
	// Sum is a checksum of the first and the last 4 KiB.
	Sum uint32
	// Inode is 0 on stores that have none.
	Inode uint64
}

// fingerprintAll also proves that every file can be read.
func fingerprintAll(ctx context.Context, files []file) error {
	return probeAll(ctx, len(files), planProbes, func(i int, buf []byte) (err error) {
		f := &files[i]
		if f.fingerprint, err = fingerprint(ctx, f.Location, f.Info.Size, buf); err != nil {
			return unreadable(f.uri, err)
		}
		return nil
	})
}

// probeAll calls probe for each of so many files, and returns the error of the first that has one.
func probeAll(ctx context.Context, files, atOnce int, probe func(i int, buf []byte) error) error {
	failures := make([]error, min(atOnce, files))
	share := func(n int) {
		buf := make([]byte, 2*sampleSize)
		for i := n * files / len(failures); i < (n+1)*files/len(failures) && failures[n] == nil; i++ {
			if failures[n] = ctx.Err(); failures[n] == nil {
				failures[n] = probe(i, buf)
			}
		}
	}
	var others sync.WaitGroup
	for n := 1; n < len(failures); n++ {
		others.Go(func() { share(n) })
	}
	if files > 0 {
		share(0)
	}
	others.Wait()
	return cmp.Or(ctx.Err(), cmp.Or(failures...))
}

// fingerprint samples the first size bytes of a file, through a buffer of twice sampleSize.
func fingerprint(ctx context.Context, loc store.Location, size int64, buf []byte) (Fingerprint, error) {
	in, err := loc.Store.Open(ctx, loc.Path)
	if err != nil {
		return Fingerprint{}, err
	}
	defer in.Close()
	sample := buf[:min(size, 2*sampleSize)]
	head := sample
	if size > 2*sampleSize {
		head = sample[:sampleSize]
	}
	if n, err := in.ReadAt(head, 0); n < len(head) {
		return Fingerprint{}, err
	}
	if tail := sample[len(head):]; len(tail) > 0 {
		if n, err := in.ReadAt(tail, size-sampleSize); n < len(tail) {
			return Fingerprint{}, err
		}
	}
	found := Fingerprint{Sum: crc32.ChecksumIEEE(sample)}
	if local, ok := in.(*os.File); ok {
		info, err := local.Stat()
		if err != nil {
			return Fingerprint{}, err
		}
		found.Inode = info.Sys().(*syscall.Stat_t).Ino
	}
	return found, nil
}

// Verify is Piece.Verify for all of the split's pieces.
func (s Split) Verify(ctx context.Context, resolver store.Resolver) error {
	return probeAll(ctx, len(s.Pieces), mapProbes, func(i int, buf []byte) error {
		loc, err := resolver.Resolve(ctx, s.Pieces[i].URI)
		if err != nil {
			return err
		}
		return s.Pieces[i].verify(ctx, loc, buf)
	})
}

// Verify fails if the piece's file, at loc, has changed since planning in any way but by an append.
//
// A file of the planned size must have the planned time and checksum, so touching it counts as a change. A longer
// file must have the planned inode and checksum. That misses only an edit that spares the first and last 4 KiB of the
// planned bytes, and also either restores the time or makes the file longer in place.
func (p Piece) Verify(ctx context.Context, loc store.Location) error {
	return p.verify(ctx, loc, make([]byte, 2*sampleSize))
}

func (p Piece) verify(ctx context.Context, loc store.Location, buf []byte) error {
	size, err := p.verifyInfo(ctx, loc)
	if err != nil {
		return err
	}
	now, err := fingerprint(ctx, loc, p.FileSize, buf)
	switch {
	case errors.Is(err, io.EOF):
		return p.changed("shrank")
	case err != nil:
		return fmt.Errorf("check input %s: %w", p.URI, err)
	case size > p.FileSize && now.Inode != p.Fingerprint.Inode:
		// Some network mounts number a file differently on each host, so the inode alone never condemns it.
		return p.changed("was replaced by another file")
	case now.Sum != p.Fingerprint.Sum:
		return p.changed("was rewritten")
	}
	return nil
}

// Open opens the piece's file, at loc, unless its size and time already show a change that Verify would refuse.
func (p Piece) Open(ctx context.Context, loc store.Location) (store.File, error) {
	if _, err := p.verifyInfo(ctx, loc); err != nil {
		return nil, err
	}
	in, err := loc.Store.Open(ctx, loc.Path)
	if err != nil {
		return nil, fmt.Errorf("open input %s: %w", p.URI, err)
	}
	return in, nil
}

// verifyInfo returns the file's present size.
func (p Piece) verifyInfo(ctx context.Context, loc store.Location) (int64, error) {
	retimed := func(info store.Info) bool { return info.Size == p.FileSize && !info.ModTime.Equal(p.ModTime) }
	info, err := loc.Store.Stat(ctx, loc.Path)
	if err == nil && retimed(info) {
		time.Sleep(appendLag)
		info, err = loc.Store.Stat(ctx, loc.Path)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return 0, p.changed("was removed")
	case err != nil:
		return 0, fmt.Errorf("check input %s: %w", p.URI, err)
	case !info.Mode.IsRegular():
		return 0, p.changed("was replaced by something that is not a file")
	case info.Size < p.FileSize:
		return 0, p.changed(fmt.Sprintf("shrank from %d to %d bytes", p.FileSize, info.Size))
	case retimed(info):
		return 0, p.changed("was rewritten")
	}
	return info.Size, nil
}

// ErrChanged matches the error for an input that changed during the job. Another attempt would meet it too.
var ErrChanged = errors.New("input changed during the job")

func (p Piece) changed(how string) error {
	return problem.New(problem.Failure, "%w: %s %s", ErrChanged, p.URI, how).
		WithFix("Run the job again once nothing is changing its input. Appending is safe.")
}
