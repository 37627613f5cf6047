package codec

import (
	"bufio"
	"errors"
	"io"

	"github.com/klauspost/compress/zstd"
)

// maxZstdWindow is the most history that the reference library, and so Hadoop, keeps for a frame.
const maxZstdWindow = 128 << 20

// These frames may be whole, but Hadoop cannot read them either.
var (
	errWindow     = errors.New("is damaged, or needs more than 128 MiB of history")
	errDictionary = errors.New("needs a dictionary")
)

type zstdDecoder struct {
	frames *zstd.Decoder
	in     *bufio.Reader
	err    error
}

func newZstdDecoder() decoder {
	frames := must(zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow)))
	return &zstdDecoder{frames: frames, in: newBuffer()}
}

func (d *zstdDecoder) Reset(in io.Reader) {
	d.in.Reset(in)
	if _, err := d.in.Peek(1); err != nil {
		d.err = io.ErrUnexpectedEOF // Hadoop wants at least one frame.
		return
	}
	d.err = d.frames.Reset(d.in)
}

func (d *zstdDecoder) Read(p []byte) (int, error) {
	if d.err != nil {
		return 0, d.err
	}
	n, err := d.frames.Read(p)
	switch {
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		err = errWindow
	case errors.Is(err, zstd.ErrUnknownDictionary):
		err = errDictionary
	}
	return n, err
}

// newZstdEncoder writes one frame, which keeps the library's own two background stages busy.
func newZstdEncoder() encoder {
	return must(zstd.NewWriter(nil, zstd.WithEncoderConcurrency(2), zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true)))
}

// must is for constructors that fail only on invalid options.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
