package codec

import (
	"io"
	"slices"
	"sync"
	"sync/atomic"
)

// piece is a fixed share of a stream, which is compressed by itself.
type piece struct {
	// input starts with history bytes of the piece before.
	input   []byte
	history int
	last    bool
	output  []byte
	err     error
	done    sync.WaitGroup
}

func (p *piece) data() []byte { return p.input[p.history:] }

var pieces = sync.Pool{New: func() any { return new(piece) }}

// pieceFormat is a format that can be compressed in pieces. Only a stream's last piece is short, and only an empty
// stream's is empty.
type pieceFormat interface {
	// compress sets a piece's output. Calls run concurrently.
	compress(p *piece, with *compressors) error
	// join is called for each piece in order, and returns what to write for it.
	join(p *piece, first bool) []byte
}

// inFlight counts the pieces of all writers that have been launched and not yet written.
var inFlight atomic.Int64

// pipeline is an encoder that compresses pieces in the background, and writes them in order from the caller's
// goroutine. Alone it launches enough for every core, and among many only one.
type pipeline struct {
	format        pieceFormat
	size, history int

	out      io.Writer
	filling  *piece
	launched []*piece
	started  bool
	err      error
}

func (w *pipeline) Reset(out io.Writer) { w.out, w.started, w.err = out, false, nil }

func (w *pipeline) begin(history []byte) {
	p, _ := pieces.Get().(*piece)
	p.input, p.history, p.last = append(p.input[:0], history...), len(history), false
	w.filling = p
}

func (w *pipeline) Write(data []byte) (int, error) {
	if w.filling == nil {
		w.begin(nil)
	}
	n := 0
	for n < len(data) && w.err == nil {
		p := w.filling
		room := min(w.size-len(p.data()), len(data)-n)
		if room == 0 {
			w.launch(p)
			continue
		}
		p.input = append(slices.Grow(p.input, w.size-len(p.data())), data[n:n+room]...)
		n += room
	}
	return n, w.err
}

func (w *pipeline) launch(p *piece) {
	for len(w.launched) > 0 && inFlight.Load() >= 2*int64(cap(idle())) {
		w.writeOldest()
	}
	inFlight.Add(1)
	w.launched = append(w.launched, p)
	p.done.Go(func() { w.compress(p) })
	w.begin(p.input[len(p.input)-w.history:])
}

func (w *pipeline) compress(p *piece) {
	with := <-idle()
	p.err = w.format.compress(p, with)
	idle() <- with
}

func (w *pipeline) writeOldest() {
	p := w.launched[0]
	w.launched = slices.Delete(w.launched, 0, 1)
	p.done.Wait()
	w.write(p)
	inFlight.Add(-1)
}

func (w *pipeline) write(p *piece) {
	if w.err == nil {
		w.err = p.err
	}
	if w.err == nil {
		_, w.err = w.out.Write(w.format.join(p, !w.started))
	}
	w.started = true
	pieces.Put(p)
}

func (w *pipeline) Close() error {
	if w.filling == nil {
		w.begin(nil)
	}
	p := w.filling
	w.filling, p.last = nil, true
	w.compress(p)
	for len(w.launched) > 0 {
		w.writeOldest()
	}
	w.write(p)
	return w.err
}
