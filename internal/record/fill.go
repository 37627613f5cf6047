package record

import "io"

// Fill reads until buf is full or r fails. Unlike io.ReadFull it returns r's own error, so that the end of the
// input stays distinct from an input that was cut short.
func Fill(buf []byte, r io.Reader) (n int, err error) {
	for n < len(buf) && err == nil {
		var more int
		more, err = r.Read(buf[n:])
		n += more
	}
	return n, err
}
