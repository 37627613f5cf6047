package exchange

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"time"

	"kozo/internal/peer"
	"kozo/internal/shuffle"
)

var errGone = errors.New("that worker was lost")

// stall is how long one request may go without a byte.
func (e *Exchange) stall() time.Duration { return e.Patience / 3 }

func (e *Exchange) find(name string) *remote {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.peers[name]
}

func (e *Exchange) dial(ctx context.Context, _, address string) (net.Conn, error) {
	name, _, _ := net.SplitHostPort(address)
	r := e.find(name)
	if r == nil {
		return nil, errGone
	}
	ctx, cancel := context.WithTimeout(ctx, 2*e.stall()) // a dial outlives its request, which gives the better reason
	defer cancel()
	return peer.Dial(ctx, e.TLS, name, r.Addresses)
}

// fetch makes one request, and hands each output that arrives whole to add.
func (e *Exchange) fetch(ctx context.Context, from string, asked request, store *shuffle.Store, add func(output)) (err error) {
	r := e.find(from)
	if r == nil {
		return errGone
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(r.ctx, func() { cancel(errGone) })()
	silence := func() error {
		return fmt.Errorf("nothing came from %s for %s", r.Addresses[0], e.stall().Round(time.Millisecond))
	}
	stalled := time.AfterFunc(e.stall(), func() { cancel(silence()) })
	defer stalled.Stop()
	defer func() {
		if failed, ok := errors.AsType[*url.Error](err); ok {
			if err = failed.Err; failed.Timeout() { // on a busy machine the dial's limit may be noticed first
				err = silence()
			}
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = fmt.Errorf("the connection to %s was cut", r.Addresses[0])
		}
		if err != nil && !errors.Is(err, shuffle.ErrSpill) {
			err = cmp.Or(context.Cause(ctx), err)
		}
	}()

	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(asked); err != nil {
		return err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+from, &body)
	if err != nil {
		return err
	}
	answer, err := e.client.Do(post)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK {
		return fmt.Errorf("it answered %s", answer.Status)
	}
	return receive(watched{answer.Body, func() { stalled.Reset(e.stall()) }}, store, add)
}

func receive(stream io.Reader, store *shuffle.Store, add func(output)) error {
	receiver := shuffle.Receiver{R: stream}
	for {
		var o output
		if err := binary.Read(stream, binary.LittleEndian, &o.header); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for range o.Runs {
			run, err := receiver.Receive(store)
			if err != nil {
				return err
			}
			o.runs = append(o.runs, run)
		}
		add(o)
	}
}

// answers reports whether a worker can be reached.
func (e *Exchange) answers(ctx context.Context, name string) bool {
	return e.fetch(ctx, name, request{Skip: math.MaxUint32}, nil, nil) == nil
}

// watched tells of each read.
type watched struct {
	io.Reader
	reading func()
}

func (w watched) Read(p []byte) (int, error) {
	w.reading()
	return w.Reader.Read(p)
}
