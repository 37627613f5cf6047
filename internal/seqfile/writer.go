package seqfile

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"io"
	"sync"

	"kozo/internal/codec"
)

// These are Hadoop's defaults.
const (
	syncInterval = 100 << 10
	blockSize    = 1_000_000
)

// Writer writes a file of Text keys and values. It does not buffer records that are outside blocks.
type Writer struct {
	out         io.Writer
	codec       *codec.Codec
	compression Compression
	// sync is nil until the header has been written.
	sync              []byte
	written, lastSync int64
	entry, field      []byte
	err               error

	// A full block is compressed and written in the background, which then owns the fields above.
	filling, flushing block
	background        sync.WaitGroup
}

// block holds the four parts of a block, in their order.
type block struct {
	records int
	parts   [4][]byte
}

// NewWriter starts a file. A nil codec means no compression. Until Close returns, out may be written to from another
// goroutine.
func NewWriter(out io.Writer, c *codec.Codec, compression Compression) *Writer {
	if c == nil {
		compression = None
	}
	return &Writer{out: out, codec: c, compression: compression}
}

// Add writes a record.
func (w *Writer) Add(key, value []byte) error {
	if size := len(key) + len(value); size > maxSize-2*blockSize {
		return fmt.Errorf("a record of %d bytes is too large for a SequenceFile", size)
	}
	if w.sync == nil {
		w.writeHeader(key, value)
	}
	if w.compression == Block {
		return w.addToBlock(key, value)
	}
	entry := w.entry[:0]
	if w.written >= w.lastSync+syncInterval {
		entry = append(entry, w.sync...)
		w.lastSync = w.written + int64(syncSize)
	}
	lengths := len(entry)
	entry = appendString(binary.BigEndian.AppendUint64(entry, 0), key)
	binary.BigEndian.PutUint32(entry[lengths+4:], uint32(len(entry)-lengths-8))
	if w.compression == Record {
		w.field = appendString(w.field[:0], value)
		entry = w.appendCompressed(entry, w.field)
	} else {
		entry = appendString(entry, value)
	}
	binary.BigEndian.PutUint32(entry[lengths:], uint32(len(entry)-lengths-8))
	w.write(entry)
	return w.err
}

// Close ends the file. It does not close out.
func (w *Writer) Close() error {
	if w.sync == nil {
		w.writeHeader(nil, nil)
	}
	w.background.Wait()
	if w.filling.records > 0 {
		w.writeBlock(&w.filling)
	}
	return w.err
}

// writeHeader takes the marker from the first record. Hadoop's is random, and a constant one would turn up inside
// any file whose records hold the bytes of another.
func (w *Writer) writeHeader(key, value []byte) {
	header := append([]byte(Magic), version)
	header = appendString(appendString(header, javaPackage+"Text"), javaPackage+"Text")
	switch w.compression {
	case None:
		header = append(header, 0, 0)
	case Record:
		header = appendString(append(header, 1, 0), w.codec.Class)
	case Block:
		header = appendString(append(header, 1, 1), w.codec.Class)
	}
	header = binary.BigEndian.AppendUint32(header, 0)
	sum := fnv.New128a()
	for _, data := range [][]byte{key, value, header} {
		_, _ = sum.Write(data) // A hash cannot fail.
	}
	w.sync = sum.Sum([]byte(syncEscape))
	w.write(append(header, w.sync[len(syncEscape):]...))
}

func (w *Writer) addToBlock(key, value []byte) error {
	parts := &w.filling.parts
	for i, field := range [...][]byte{key, value} {
		before := len(parts[2*i+1])
		parts[2*i+1] = appendString(parts[2*i+1], field)
		parts[2*i] = appendVint(parts[2*i], len(parts[2*i+1])-before)
	}
	w.filling.records++
	if len(parts[1])+len(parts[3]) < blockSize {
		return nil
	}
	w.background.Wait()
	err := w.err
	w.filling, w.flushing = w.flushing, w.filling
	w.background.Go(func() { w.writeBlock(&w.flushing) })
	return err
}

// writeBlock writes a block and empties it.
func (w *Writer) writeBlock(b *block) {
	entry := appendVint(append(w.entry[:0], w.sync...), b.records)
	for i, part := range b.parts {
		w.field = w.appendCompressed(w.field[:0], part)
		entry = appendString(entry, w.field)
		b.parts[i] = part[:0]
	}
	b.records = 0
	w.write(entry)
}

func (w *Writer) appendCompressed(out, data []byte) []byte {
	longer, err := w.codec.AppendCompressed(out, data)
	if err != nil {
		w.err = err
		return out
	}
	return longer
}

func (w *Writer) write(entry []byte) {
	w.entry = entry
	w.written += int64(len(entry))
	if w.err == nil {
		_, w.err = w.out.Write(entry)
	}
}
