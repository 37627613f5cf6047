//go:build linux && !portable

package local

import (
	"cmp"
	"errors"
	"io"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"kozo/internal/arena"
)

const (
	directPages = 5
	directChunk = arena.HugePage
	// syncStep is less than the chunks hold, so that the caller is not held up while a sync blocks the device.
	syncStep = 8 << 20
)

// directWriter appends to a file with O_DIRECT. The caller fills one chunk while a goroutine writes others. The chunks
// are on huge pages, which reach the disk as a few large requests.
type directWriter struct {
	file    *os.File
	filling []byte
	full    chan []byte
	// empty returns the chunks, and is closed when the goroutine has ended, with err set if a write failed.
	empty chan []byte
	err   error
	free  func()
}

// newDirectWriter takes over a file whose length is a multiple of directChunk. It returns nil if that cannot be done.
func newDirectWriter(file *os.File) io.WriteCloser {
	mem, free := arena.MapHugePages(directPages)
	if mem == nil {
		return nil
	}
	if setDirect(file, unix.O_DIRECT) != nil {
		free()
		return nil
	}
	chunks := len(mem) / directChunk
	w := &directWriter{file: file, full: make(chan []byte, chunks), empty: make(chan []byte, chunks), free: free}
	for chunk := range slices.Chunk(mem, directChunk) {
		w.empty <- chunk[:0]
	}
	go w.drain()
	return w
}

func setDirect(file *os.File, flag int) error {
	_, err := unix.FcntlInt(file.Fd(), unix.F_SETFL, flag)
	return err
}

func (w *directWriter) drain() {
	defer close(w.empty)
	// Devices have caches too. One that is emptied along the way has little left for the sync at the end.
	var syncs errgroup.Group
	syncs.SetLimit(1)
	defer func() { w.err = cmp.Or(w.err, syncs.Wait()) }()
	unsynced := 0
	for chunk := range w.full {
		if unsynced += len(chunk); unsynced >= syncStep && syncs.TryGo(func() error { return ignoreUnsupported(w.file.Sync()) }) {
			unsynced = 0
		}
		n, err := w.file.Write(chunk)
		// O_DIRECT refuses what is not aligned: the last chunk, or the rest of one that a full disk cut short.
		if errors.Is(err, unix.EINVAL) && setDirect(w.file, 0) == nil {
			_, err = w.file.Write(chunk[n:])
		}
		if w.err = err; err != nil {
			return
		}
		w.empty <- chunk[:0]
	}
}

func (w *directWriter) Write(p []byte) (written int, err error) {
	for written < len(p) {
		if w.filling == nil {
			if w.filling = <-w.empty; w.filling == nil {
				return written, w.err
			}
		}
		n := min(len(p)-written, directChunk-len(w.filling))
		w.filling = append(w.filling, p[written:written+n]...)
		if written += n; len(w.filling) == directChunk {
			w.full <- w.filling
			w.filling = nil
		}
	}
	return written, nil
}

func (w *directWriter) Close() error {
	if w.filling != nil {
		w.full <- w.filling
	}
	close(w.full)
	for range w.empty { // until the goroutine has ended
	}
	w.free()
	return w.err
}
