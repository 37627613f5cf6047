package seqfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"
)

const readSize = 256 << 10

var (
	errTruncated = errors.New("the file ends inside it")
	readBuffers  = sync.Pool{New: func() any { return new([readSize]byte) }}
)

// input reads a file's fields. After its first error it gives only empty ones.
type input struct {
	file   io.ReaderAt
	size   int64
	at     int64
	buffer []byte
	ahead  []byte // the buffered bytes from at on
	err    error
	// failed says that err is the file's failure to be read, not damage to its contents.
	failed bool
}

func (in *input) fail(err error) {
	if in.err == nil {
		in.err = err
	}
}

func (in *input) seek(offset int64) {
	if skip := offset - in.at; skip >= 0 && skip <= int64(len(in.ahead)) {
		in.ahead = in.ahead[skip:]
	} else {
		in.ahead = nil
	}
	in.at = offset
}

// peek returns the next n bytes, which are valid until the next call. Nothing is allocated for bytes that the file
// does not have.
func (in *input) peek(n int64) []byte {
	switch {
	case n < 0:
		in.fail(errLength)
	case n > in.size-in.at:
		in.fail(errTruncated)
	case n > maxSize:
		in.fail(fmt.Errorf("it claims %d bytes, and the limit is %d", n, maxSize))
	case in.err == nil && n > int64(len(in.ahead)):
		in.fill(int(n))
	}
	if in.err != nil {
		return nil
	}
	return in.ahead[:n]
}

func (in *input) fill(n int) {
	if n > len(in.buffer) {
		in.buffer = make([]byte, n+n/4)
	}
	kept := copy(in.buffer, in.ahead)
	in.ahead = in.buffer[:min(int64(len(in.buffer)), in.size-in.at)]
	read, err := in.file.ReadAt(in.ahead[kept:], in.at+int64(kept))
	switch {
	case kept+read == len(in.ahead):
	case errors.Is(err, io.EOF):
		in.err = errTruncated
	default:
		in.err, in.failed = err, true
	}
}

func (in *input) take(n int64) []byte {
	data := in.peek(n)
	in.ahead = in.ahead[len(data):]
	in.at += int64(len(data))
	return data
}

func (in *input) flag() bool {
	data := in.take(1)
	return data != nil && data[0] != 0
}

func (in *input) int32() int64 {
	if data := in.take(4); data != nil {
		return int64(int32(binary.BigEndian.Uint32(data)))
	}
	return 0
}

func (in *input) vint() int64 {
	first := in.peek(1)
	if first == nil {
		return 0
	}
	n, _, _ := cutVint(in.take(int64(vintSize(first[0]))))
	return n
}

func (in *input) string() []byte { return in.take(in.vint()) }

// skipTo moves to the first copy of pattern that starts before limit, and reports whether there is one.
func (in *input) skipTo(pattern []byte, limit int64) bool {
	for in.at < limit && in.size-in.at >= int64(len(pattern)) && in.peek(int64(len(pattern))) != nil {
		if i := bytes.Index(in.ahead, pattern); i >= 0 {
			in.seek(in.at + int64(i))
			return in.at < limit
		}
		in.seek(in.at + int64(len(in.ahead)-len(pattern)+1))
	}
	return false
}
