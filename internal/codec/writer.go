package codec

import (
	"bytes"
	"io"
	"io/fs"
)

// encoder is a format's reusable compressor.
type encoder interface {
	io.WriteCloser
	Reset(out io.Writer)
}

// writeState is all that writing needs, kept from one file to the next.
type writeState struct {
	encoder encoder
	memory  bytes.Buffer
}

func (c *Codec) writeState() *writeState {
	if s, ok := c.writers.Get().(*writeState); ok {
		return s
	}
	return &writeState{encoder: c.newEncoder()}
}

func (c *Codec) release(s *writeState) {
	s.encoder.Reset(io.Discard)
	s.memory = bytes.Buffer{}
	c.writers.Put(s)
}

// writer lends a writeState until Close.
type writer struct {
	codec *Codec
	state *writeState
}

// NewWriter compresses to out, on other cores while the caller goes on, so a failure may show late. Until Close
// returns, out may be written to from another goroutine. Close must be called, and does not close out.
func (c *Codec) NewWriter(out io.Writer) io.WriteCloser {
	s := c.writeState()
	s.encoder.Reset(out)
	return &writer{codec: c, state: s}
}

func (w *writer) Write(p []byte) (int, error) {
	if w.state == nil {
		return 0, fs.ErrClosed
	}
	return w.state.encoder.Write(p)
}

func (w *writer) Close() error {
	if w.state == nil {
		return fs.ErrClosed
	}
	err := w.state.encoder.Close()
	w.codec.release(w.state)
	w.state = nil
	return err
}

// AppendCompressed appends to out what NewWriter would make of data.
func (c *Codec) AppendCompressed(out, data []byte) ([]byte, error) {
	s := c.writeState()
	defer c.release(s)
	s.memory = *bytes.NewBuffer(out)
	s.encoder.Reset(&s.memory)
	if _, err := s.encoder.Write(data); err != nil {
		return nil, err
	}
	err := s.encoder.Close()
	return s.memory.Bytes(), err
}
