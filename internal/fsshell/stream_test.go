package fsshell

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"
)

func TestRelay(t *testing.T) {
	sh := &shell{ctx: t.Context()}
	data := make([]byte, 5*bufferSize+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	for _, readErr := range []error{nil, fmt.Errorf("cut: %w", io.EOF)} {
		var got bytes.Buffer
		r := iotest.DataErrReader(bytes.NewReader(data))
		if readErr != nil {
			r = io.MultiReader(bytes.NewReader(data), iotest.ErrReader(readErr))
		}
		if err := sh.relay(&got, r, nil); !errors.Is(err, readErr) || !bytes.Equal(got.Bytes(), data) {
			t.Errorf("got %d of %d bytes and %v, want %v", got.Len(), len(data), err, readErr)
		}
	}
	out, in := io.Pipe()
	out.Close()
	if err := sh.relay(in, bytes.NewReader(data), nil); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("writing to a closed pipe gave %v", err)
	}
}
