package local

import (
	"cmp"
	"io"
	"os"
)

const (
	// writeBackStep is how much a file grows before its new bytes are sent to the disk.
	writeBackStep = 4 << 20
	// cachedSize is how much of a file goes through the page cache, where the next reader finds it.
	cachedSize = 4 * writeBackStep
)

// growingFile sends its bytes to the disk as it grows, so that the sync at the end finds little left to do. Past
// cachedSize it writes around the page cache where it can, since filling that costs more than the rest of a reduce.
type growingFile struct {
	file          *os.File
	size, started int64
	direct        io.WriteCloser
}

func (g *growingFile) Write(p []byte) (n int, err error) {
	if room := cachedSize - g.size; g.direct == nil && room >= 0 && int64(len(p)) > room {
		if n, err = g.writeCached(p[:room]); err != nil {
			return n, err
		}
		p, g.direct = p[room:], newDirectWriter(g.file)
	}
	write := g.writeCached
	if g.direct != nil {
		write = g.direct.Write
	}
	rest, err := write(p)
	return n + rest, err
}

func (g *growingFile) writeCached(p []byte) (int, error) {
	n, err := g.file.Write(p)
	g.size += int64(n)
	// Only whole steps: a page that is being written back may block the next write to it.
	if end := g.size - g.size%writeBackStep; end > g.started {
		startWriteBack(g.file, g.started, end-g.started)
		g.started = end
	}
	return n, err
}

func (g *growingFile) Close() (err error) {
	if g.direct != nil {
		err, g.direct = g.direct.Close(), nil
	} else if g.size > g.started {
		startWriteBack(g.file, g.started, g.size-g.started)
	}
	return cmp.Or(err, g.file.Close())
}
