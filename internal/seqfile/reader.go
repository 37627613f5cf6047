package seqfile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"

	"kozo/internal/codec"
	"kozo/internal/problem"
)

var (
	errLength = errors.New("a length is invalid")
	errSync   = errors.New("its sync marker is wrong")
)

// Reader reads the records of one split.
type Reader struct {
	in     input
	pooled *[readSize]byte
	end    int64
	err    error

	keys, values column
	codec        *codec.Codec
	inBlocks     bool
	sync         [syncSize]byte
	// left counts the records of the current block that are still to be read, and entry is where it starts.
	left, entry int64
}

// column is the keys or the values.
type column struct {
	render renderer
	text   []byte
	// lengths and data are what is left of a block, and lie in the two buffers.
	lengths, data             []byte
	lengthsBuffer, dataBuffer []byte
}

// NewReader starts on the records that belong to the bytes from start to end of a file of the given size.
func NewReader(file io.ReaderAt, size, start, end int64, rendering Rendering) (*Reader, error) {
	pooled, _ := readBuffers.Get().(*[readSize]byte)
	r := &Reader{in: input{file: file, size: size, buffer: pooled[:]}, pooled: pooled, end: end}
	if err := r.readHeader(rendering); err != nil {
		_ = r.Close() // It cannot fail.
		return nil, err
	}
	owns := r.in.at < end
	if start > r.in.at {
		r.in.seek(start)
		owns = r.in.skipTo(r.sync[:], end)
	}
	if r.in.err != nil {
		r.err = r.damage("record")
	} else if !owns {
		r.err = io.EOF
	}
	return r, nil
}

func (r *Reader) readHeader(rendering Rendering) (err error) {
	head := r.in.take(min(r.in.size, 4))
	if r.in.err != nil {
		return r.damage("header")
	}
	if len(head) < 4 || string(head[:3]) != Magic {
		return problem.New(problem.Failure, "not a SequenceFile").WithFix("Leave out -inputformat to read the file as text.")
	}
	if head[3] != version {
		return problem.New(problem.Failure, "SequenceFile version %d is not supported, only version %d", head[3], version)
	}
	keyClass, valueClass := string(r.in.string()), string(r.in.string())
	compressed, codecClass := r.in.flag(), ""
	r.inBlocks = r.in.flag()
	if compressed {
		codecClass = string(r.in.string())
	} else if r.inBlocks {
		r.in.fail(errors.New("it has blocks but no codec"))
	}
	for n := 2 * r.in.int32(); n > 0 && r.in.err == nil; n-- {
		r.in.string()
	}
	copy(r.sync[copy(r.sync[:], syncEscape):], r.in.take(markerSize))
	if r.in.err != nil {
		return r.damage("header")
	}
	if compressed {
		if r.codec, err = codec.ForClass(codecClass); err != nil {
			return err
		}
	}
	if r.keys.render, err = rendererFor(keyClass, rendering); err != nil {
		return err
	}
	r.values.render, err = rendererFor(valueClass, rendering)
	return err
}

// Next returns a record, which is valid until the next call, or io.EOF after the split's last.
func (r *Reader) Next() (key, value []byte, err error) {
	if r.err != nil {
		return nil, nil, r.err
	}
	next, unit := (*Reader).nextRecord, "record"
	if r.inBlocks {
		next, unit = (*Reader).nextInBlock, "block"
	}
	key, value, more := next(r)
	if more && r.in.err == nil {
		key, value = r.keys.show(&r.in, key), r.values.show(&r.in, value)
	}
	switch {
	case r.in.err != nil:
		r.err = r.damage(unit)
	case !more:
		r.err = io.EOF
	default:
		return key, value, nil
	}
	return nil, nil, r.err
}

// Offset is how far into the file the reader has come.
func (r *Reader) Offset() int64 { return r.in.at }

// Close gives up the reader's buffers. It does not close the file.
func (r *Reader) Close() error {
	if r.pooled != nil {
		readBuffers.Put(r.pooled)
		r.pooled, r.err = nil, fs.ErrClosed
	}
	return nil
}

// passSync reads a sync, and reports whether what follows belongs to this split. The next split finds its start by
// searching, so only this one can notice a damaged sync.
func (r *Reader) passSync() bool {
	ours := r.in.at < r.end
	if !bytes.Equal(r.in.take(int64(syncSize)), r.sync[:]) {
		r.in.fail(errSync)
	}
	return ours && r.in.err == nil
}

func (r *Reader) nextRecord() (key, value []byte, more bool) {
	for r.entry = r.in.at; r.in.at < r.in.size && string(r.in.peek(4)) == syncEscape; r.entry = r.in.at {
		if !r.passSync() {
			return nil, nil, false
		}
	}
	if r.in.at == r.in.size {
		return nil, nil, false
	}
	length, keyLength := r.in.int32(), r.in.int32()
	if keyLength < 0 || keyLength > length {
		r.in.fail(errLength)
	}
	data := r.in.take(length)
	if r.in.err != nil {
		return nil, nil, false
	}
	key, value = data[:keyLength], data[keyLength:]
	if r.codec != nil {
		value = r.decompress(&r.values.dataBuffer, value)
	}
	return key, value, true
}

func (r *Reader) nextInBlock() (key, value []byte, more bool) {
	for r.left == 0 {
		if len(r.keys.data)+len(r.values.data) > 0 {
			r.in.fail(errLength)
			return nil, nil, false
		}
		if r.entry = r.in.at; r.in.at == r.in.size || !r.passSync() || r.in.at == r.in.size {
			return nil, nil, false
		}
		if r.left = r.in.vint(); r.left < 0 {
			r.in.fail(errLength)
		}
		for _, c := range [...]*column{&r.keys, &r.values} {
			c.lengths = r.decompress(&c.lengthsBuffer, r.in.string())
			c.data = r.decompress(&c.dataBuffer, r.in.string())
		}
	}
	r.left--
	return r.keys.cut(&r.in), r.values.cut(&r.in), true
}

func (r *Reader) decompress(buffer *[]byte, data []byte) []byte {
	if r.in.err == nil {
		*buffer, r.in.err = r.codec.Decompress(*buffer, data, maxSize)
	}
	return *buffer
}

func (r *Reader) damage(unit string) error {
	if r.in.failed {
		return r.in.err
	}
	state := "corrupt"
	if errors.Is(r.in.err, errTruncated) {
		state = "truncated"
	}
	return problem.New(problem.Failure, "SequenceFile is %s: %s at byte %d: %w", state, unit, r.entry, r.in.err).
		WithFix("Copy the file again, or rerun the job that wrote it.")
}

// cut takes the next key or value of a block.
func (c *column) cut(in *input) []byte {
	length, rest, ok := cutVint(c.lengths)
	if !ok || length < 0 || length > int64(len(c.data)) {
		in.fail(errLength)
		return nil
	}
	field := c.data[:length]
	c.lengths, c.data = rest, c.data[length:]
	return field
}

func (c *column) show(in *input, field []byte) []byte {
	text, ok := c.render(&c.text, field)
	if !ok {
		in.fail(errors.New("a key or value does not fit its class"))
	}
	return text
}
