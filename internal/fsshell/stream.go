package fsshell

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"

	"kozo/internal/store"
)

const (
	bufferSize = 1 << 20
	// copyStep is how much is copied between two looks at progress and at interruption.
	copyStep = 8 << 20
)

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// trapSignals turns a first interruption into the end of the shell's context, so that unfinished files are removed.
// A second one kills the process.
func (sh *shell) trapSignals() (stop func()) {
	outer := sh.ctx
	ctx, release := signal.NotifyContext(outer, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, release)
	sh.ctx = ctx
	return func() {
		release()
		sh.ctx = outer
	}
}

// copyFrom writes the bytes of a file, or of standard input, to w. The meter may be nil.
func (sh *shell) copyFrom(src item, w io.Writer, m *meter) error {
	if src.isStdin() {
		return sh.pump(w, sh.interruptible(sh.Stdin), m)
	}
	return sh.read(src, func(f store.File) error {
		if !src.info.Mode.IsRegular() {
			return sh.pump(w, sh.interruptible(store.Reader(f)), m)
		}
		if src.info.Size > copyStep && src.isRemote() {
			return sh.relay(w, store.Reader(f), m)
		}
		return sh.pump(w, store.Reader(f), m)
	})
}

// stdin is the source that "-" names.
func stdin() item { return item{Location: store.Location{Path: "/-"}, name: "-", exists: true} }

func (it item) isStdin() bool { return it.Store == nil }

// interruptible wraps a reader that may wait for ever, such as a pipe.
func (sh *shell) interruptible(r io.Reader) io.Reader {
	ctx := sh.ctx
	out, in := io.Pipe()
	stop := context.AfterFunc(ctx, func() { in.CloseWithError(ctx.Err()) })
	go func() {
		defer stop()
		_, err := io.CopyBuffer(in, struct{ io.Reader }{r}, make([]byte, bufferSize))
		in.CloseWithError(err)
	}()
	return out
}

func (sh *shell) pump(w io.Writer, r io.Reader, m *meter) error {
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	// The kernel copies from file to file. Anything else goes through our buffer, which is larger than a ReadFrom's.
	_, fromFile := r.(*os.File)
	if _, toFile := w.(syscall.Conn); !fromFile || !toFile {
		w = struct{ io.Writer }{w}
	}
	for {
		n, err := io.CopyBuffer(w, io.LimitReader(r, copyStep), buffer[:])
		m.addBytes(n)
		if err == nil {
			err = sh.ctx.Err()
		}
		if err != nil || n < copyStep {
			return err
		}
	}
}

// relay is pump for a large remote file: it writes one buffer while it fetches the next.
func (sh *shell) relay(w io.Writer, r io.Reader, m *meter) error {
	filling, draining := buffers.Get().(*[bufferSize]byte), buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(filling)
	defer buffers.Put(draining)
	written := make(chan error, 1)
	written <- nil
	for {
		n, readErr := r.Read(filling[:])
		if err := <-written; err != nil {
			return err
		}
		filling, draining = draining, filling
		go func(piece []byte) {
			n, err := w.Write(piece)
			m.addBytes(int64(n))
			written <- err
		}(draining[:n])
		if readErr == io.EOF { // a wrapped EOF is a cut connection
			return <-written
		}
		if err := cmp.Or(readErr, sh.ctx.Err()); err != nil {
			return cmp.Or(<-written, err)
		}
	}
}

// write gives dst the bytes that fill writes, all or none.
func (sh *shell) write(dst item, opts store.CreateOptions, fill func(io.Writer) error) error {
	if isDevice(dst) {
		return sh.append(dst, fill)
	}
	upload, err := dst.Store.Create(sh.ctx, dst.Path, opts)
	if err != nil {
		return dst.wrap(err)
	}
	if err = fill(upload); err == nil {
		err = upload.Commit(sh.ctx)
	}
	if err != nil {
		return errors.Join(dst.wrap(err), upload.Abort(context.WithoutCancel(sh.ctx)))
	}
	if dst.exists {
		dropChecksum(dst)
	}
	return nil
}

// isDevice reports whether it is something like /dev/stdout, which must be written to and never replaced.
func isDevice(it item) bool {
	return it.exists && it.IsLocal() && !it.isDir() && (!it.info.Mode.IsRegular() || it.info.Link && strings.HasPrefix(it.Path, "/dev/"))
}

func (sh *shell) append(dst item, fill func(io.Writer) error) error {
	w, err := dst.Store.Append(sh.ctx, dst.Path)
	if err != nil {
		return dst.wrap(err)
	}
	dropChecksum(dst)
	return errors.Join(fill(w), dst.wrap(w.Close()))
}

// dropChecksum removes the checksum that Hadoop may have left beside a local file that has changed or gone.
func dropChecksum(it item) {
	if it.IsLocal() && it.info.Mode.IsRegular() {
		_ = syscall.Unlink(it.Parent().Join("." + it.Name() + ".crc").Path)
	}
}
