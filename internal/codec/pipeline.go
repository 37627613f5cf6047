package codec

import (
	"io"
	"runtime"
	"sync"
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

// pieceFormat is a format that can be compressed in pieces. Only a stream's last piece is short, and only an empty
// stream's is empty.
type pieceFormat interface {
	// compress sets a piece's output. Calls run concurrently.
	compress(p *piece) error
	// join is called for each piece in order, and returns what to write for it.
	join(p *piece, first bool) []byte
}

// piecesInFlight bounds a writer's memory, and the cores that it can use.
const piecesInFlight = 4

// compressing has a place for each core, so that many writers do not hold more compressors than can run.
var compressing = make(chan struct{}, runtime.GOMAXPROCS(0))

// pipeline is an encoder that compresses pieces in the background, and writes them in order from the caller's
// goroutine.
type pipeline struct {
	format        pieceFormat
	size, history int

	out  io.Writer
	ring [piecesInFlight + 1]piece
	// The pieces from written up to filling are in flight.
	written, filling int
	err              error
}

func (w *pipeline) piece(n int) *piece { return &w.ring[n%len(w.ring)] }

func (w *pipeline) Reset(out io.Writer) {
	w.out, w.written, w.filling, w.err = out, 0, 0, nil
	w.piece(0).begin(nil)
}

func (p *piece) begin(history []byte) {
	p.input, p.history, p.last = append(p.input[:0], history...), len(history), false
}

func (w *pipeline) Write(data []byte) (int, error) {
	n := 0
	for n < len(data) && w.err == nil {
		p := w.piece(w.filling)
		room := min(w.size-len(p.data()), len(data)-n)
		if room == 0 {
			w.launch(p)
			continue
		}
		p.input = append(p.input, data[n:n+room]...)
		n += room
	}
	return n, w.err
}

func (w *pipeline) launch(p *piece) {
	p.done.Go(func() { w.compress(p) })
	if w.filling++; w.filling-w.written == len(w.ring) {
		w.writeOldest()
	}
	w.piece(w.filling).begin(p.input[len(p.input)-w.history:])
}

func (w *pipeline) compress(p *piece) {
	compressing <- struct{}{}
	p.err = w.format.compress(p)
	<-compressing
}

func (w *pipeline) writeOldest() {
	p := w.piece(w.written)
	p.done.Wait()
	if w.err == nil {
		w.err = p.err
	}
	if w.err == nil {
		_, w.err = w.out.Write(w.format.join(p, w.written == 0))
	}
	w.written++
}

func (w *pipeline) Close() error {
	p := w.piece(w.filling)
	p.last = true
	w.compress(p)
	for w.written <= w.filling {
		w.writeOldest()
	}
	return w.err
}
