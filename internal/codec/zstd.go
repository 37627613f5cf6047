package codec

import (
	"bufio"

	"github.com/klauspost/compress/zstd"
)

// maxZstdWindow is the most history that the reference library, and so Hadoop, keeps for a frame.
const maxZstdWindow = 128 << 20

type zstdDecoder struct{ *zstd.Decoder }

func newZstdDecoder() decoder {
	return zstdDecoder{must(zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow)))}
}

func (d zstdDecoder) reset(in *bufio.Reader) error {
	if _, err := in.Peek(1); err != nil {
		return err
	}
	return d.Reset(in)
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
