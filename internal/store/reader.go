package store

import (
	"io"
	"math"
)

// Reader reads f from its start to its end. It is f itself where f can do that, as an *os.File can, so that io.Copy
// finds the kernel's short cuts and pipes can be read.
func Reader(f File) io.Reader {
	if r, ok := f.(io.Reader); ok {
		return r
	}
	return io.NewSectionReader(f, 0, math.MaxInt64)
}
