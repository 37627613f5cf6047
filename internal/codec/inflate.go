package codec

import (
	"bufio"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
)

// ErrTrailingBytes is in the chain of the error for gzip or zlib data that is whole, but is followed by something else.
var ErrTrailingBytes = errors.New("other bytes follow the compressed data")

// members reads the gzip or zlib members of a file one after another.
type members struct {
	in *bufio.Reader
	// starts reports whether a member can begin with a byte, and open begins one.
	starts func(lead byte) bool
	open   func(*bufio.Reader) (io.Reader, error)
	// member is nil between members.
	member io.Reader
	first  bool
}

func newGzipDecoder() decoder {
	member := new(gzip.Reader)
	return &members{
		in:     newBuffer(),
		starts: func(lead byte) bool { return lead == 0x1f },
		open: func(in *bufio.Reader) (io.Reader, error) {
			err := member.Reset(in)
			member.Multistream(false)
			return member, err
		},
	}
}

func newZlibDecoder() decoder {
	var member io.Reader
	return &members{
		in:     newBuffer(),
		starts: func(lead byte) bool { return lead&0x8f == 0x08 },
		open: func(in *bufio.Reader) (_ io.Reader, err error) {
			if used, ok := member.(zlib.Resetter); ok {
				return member, used.Reset(in, nil)
			}
			member, err = zlib.NewReader(in)
			return member, err
		},
	}
}

func (m *members) Reset(in io.Reader) {
	m.in.Reset(in)
	m.member, m.first = nil, true
}

func (m *members) Read(p []byte) (n int, err error) {
	if m.member == nil {
		if lead, err := m.in.Peek(1); !m.first && err != nil {
			return 0, err
		} else if !m.first && !m.starts(lead[0]) {
			return 0, ErrTrailingBytes
		}
		m.first = false
		if m.member, err = m.open(m.in); errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
	}
	if err != nil || len(p) == 0 {
		return 0, err
	}
	if n, err = m.member.Read(p); errors.Is(err, io.EOF) {
		m.member, err = nil, nil
	}
	return n, err
}
