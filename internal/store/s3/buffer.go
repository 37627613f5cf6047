package s3

import (
	"math/bits"
	"sync"
)

// buffers holds spare buffers, by the logarithm of their capacity.
var buffers [bits.UintSize]sync.Pool

// newBuffer returns an empty buffer with room for at least size bytes.
func newBuffer(size int64) []byte {
	class := bits.Len64(uint64(max(size, 4<<10) - 1))
	if spare, ok := buffers[class].Get().(*[]byte); ok {
		return (*spare)[:0]
	}
	return make([]byte, 0, 1<<class)
}

// recycle takes back nil, or a buffer from newBuffer.
func recycle(buffer []byte) {
	if buffer != nil {
		buffers[bits.Len(uint(cap(buffer)-1))].Put(&buffer)
	}
}
