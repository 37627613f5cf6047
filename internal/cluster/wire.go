package cluster

import (
	"bufio"
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// wire sends messages of one type and receives another. Any goroutine may send, and one may receive.
type wire[Out, In any] struct {
	conn    io.ReadWriter
	decoder *gob.Decoder
	// Silence counts only while this end is listening, and not while it is held up by what it has heard.
	heard, listening atomic.Bool

	sending sync.Mutex
	encoder *gob.Encoder
}

func newWire[Out, In any](conn io.ReadWriter) *wire[Out, In] {
	w := &wire[Out, In]{conn: conn, encoder: gob.NewEncoder(conn)}
	w.decoder = gob.NewDecoder(w)
	return w
}

// Read notes each sign of life, since one long message may outlast the time-out.
func (w *wire[Out, In]) Read(p []byte) (int, error) {
	n, err := w.conn.Read(p)
	w.heard.Store(true)
	return n, err
}

func (w *wire[Out, In]) send(message Out) error {
	w.sending.Lock()
	defer w.sending.Unlock()
	return w.encoder.Encode(message)
}

func (w *wire[Out, In]) receive() (message In, err error) {
	w.listening.Store(true)
	defer w.listening.Store(false)
	err = w.decoder.Decode(&message)
	return message, err
}

// pulseInterval is the time between signs of life.
func pulseInterval(timeout time.Duration) time.Duration { return min(timeout/8, 500*time.Millisecond) }

// watch calls silent if nothing comes for the time-out before ctx is done. It counts ticks rather than read the
// clock, so that time for which this process was itself stopped is not held against the other.
func (w *wire[Out, In]) watch(ctx context.Context, timeout time.Duration, silent func(error)) {
	interval := pulseInterval(timeout)
	for quiet := time.Duration(0); quiet < timeout; quiet += interval {
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
		}
		if w.heard.Swap(false) || !w.listening.Load() {
			quiet = -interval
		}
	}
	silent(fmt.Errorf("it was silent for %s", timeout))
}

// stream is a reader and a writer as the connection that TLS needs. Nothing calls the embedded methods.
type stream struct {
	net.Conn
	in  io.Reader
	out io.Writer
}

func (s stream) Read(p []byte) (int, error)  { return s.in.Read(p) }
func (s stream) Write(p []byte) (int, error) { return s.out.Write(p) }

// awaitGreeting returns the channel from the end of the worker's greeting on.
func awaitGreeting(channel io.ReadWriter) (net.Conn, error) {
	in := bufio.NewReader(channel)
	for {
		line, err := in.ReadString('\n')
		if err != nil || strings.HasSuffix(line, greeting) {
			return stream{in: in, out: channel}, err
		}
	}
}
