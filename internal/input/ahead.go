package input

import (
	"io"
	"sync"

	"kozo/internal/record"
)

// aheadFrom is the size of compressed file from which it pays to decompress on another core.
const aheadFrom = 1 << 20

// readAhead returns what in gives, and reads the next chunk of that while the caller works on the last. Once stop
// has returned, in is no longer used.
func readAhead(in io.Reader) (_ io.Reader, stop func()) {
	r, w := io.Pipe()
	var reading sync.WaitGroup
	reading.Go(func() {
		buf := chunks.Get().(*[chunkSize]byte)
		defer chunks.Put(buf)
		for {
			n, err := record.Fill(buf[:], in)
			if _, closed := w.Write(buf[:n]); err != nil || closed != nil {
				w.CloseWithError(err)
				return
			}
		}
	})
	return r, func() {
		r.Close()
		reading.Wait()
	}
}
