// Package inflate decompresses gzip (RFC 1952) and zlib (RFC 1950) files of any number of members.
//
// Go's decoders take their input a byte at a time so as never to read past a member. This one owns the whole file, so
// it can take a word at a time and copy matches in wide steps, which matters since gzip is the usual form of logs.
package inflate

import (
	"errors"
	"hash"
	"hash/adler32"
	"hash/crc32"
	"io"
	"math/bits"
)

// ErrTrailingBytes follows the data of a file that has something other than a member after its last.
var ErrTrailingBytes = errors.New("other bytes follow the compressed data")

var (
	errHeader   = errors.New("invalid header")
	errChecksum = errors.New("the checksum or the length is wrong")
)

// Reader decompresses a file. It can be used again.
type Reader struct {
	blocks
	gzip     bool
	sum      hash.Hash32
	length   uint32
	inMember bool
	unread   []byte
	err      error
}

// NewGzip returns a reader that awaits Reset.
func NewGzip() *Reader { return &Reader{gzip: true, sum: crc32.NewIEEE()} }

// NewZlib returns a reader that awaits Reset.
func NewZlib() *Reader { return &Reader{sum: adler32.New()} }

// Reset starts on a file.
func (r *Reader) Reset(source io.Reader) {
	r.in.Reset(source, 0)
	r.inMember, r.unread, r.err = false, nil, nil
}

// Read reports a truncated or empty file as io.ErrUnexpectedEOF.
func (r *Reader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		switch {
		case r.err != nil:
			return 0, r.err
		case !r.inMember:
			r.err = r.openMember()
		case r.done():
			r.err = r.closeMember()
		default:
			r.unread, r.err = r.decode()
			_, _ = r.sum.Write(r.unread) // A hash cannot fail.
			r.length += uint32(len(r.unread))
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *Reader) openMember() error {
	first := r.in.Position() == 0
	if r.in.Fill(); r.in.Left() == 0 && !first {
		return r.in.Check(io.EOF)
	}
	r.begin()
	r.sum.Reset()
	r.inMember, r.length = true, 0
	var valid bool
	switch lead := r.in.ReadLow(8); {
	case r.gzip && lead == 0x1f:
		valid = r.readGzipHeader()
	case !r.gzip && lead&0x8f == 0x08:
		const needsDictionary = 0x20
		flags := r.in.ReadLow(8)
		valid = (lead<<8|flags)%31 == 0 && flags&needsDictionary == 0
	case !first:
		return r.in.Check(ErrTrailingBytes)
	}
	if !valid {
		return r.in.Check(errHeader)
	}
	return r.in.Check(nil)
}

// readGzipHeader reads what follows the first byte.
func (r *Reader) readGzipHeader() bool {
	const hasChecksum, hasExtra, hasName, hasComment, reserved = 2, 4, 8, 16, 0xe0
	sum := crc32.Update(0, crc32.IEEETable, []byte{0x1f})
	next := func() int {
		r.in.Fill()
		b := r.in.Window[r.in.At/8:][:1]
		sum = crc32.Update(sum, crc32.IEEETable, b)
		r.in.At += 8
		return int(b[0])
	}
	if next() != 0x8b || next() != 8 {
		return false
	}
	flags := next()
	for range 6 {
		next()
	}
	if flags&hasExtra != 0 {
		for range next() | next()<<8 {
			next()
		}
	}
	for texts := bits.OnesCount(uint(flags & (hasName | hasComment))); texts > 0; {
		if next() == 0 {
			texts--
		}
	}
	return flags&reserved == 0 && (flags&hasChecksum == 0 || uint16(r.in.ReadLow(16)) == uint16(sum))
}

func (r *Reader) closeMember() error {
	r.in.Align()
	r.inMember = false
	sum, length := uint32(r.in.ReadLow(32)), r.length
	if r.gzip {
		length = uint32(r.in.ReadLow(32))
	} else {
		sum = bits.ReverseBytes32(sum)
	}
	if sum != r.sum.Sum32() || length != r.length {
		return r.in.Check(errChecksum)
	}
	return r.in.Check(nil)
}
