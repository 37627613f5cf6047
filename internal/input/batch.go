package input

import "io"

// WriteRecords writes the records that each adds as a script reads them: the key and the separator, unless omitKey is
// set, then the value and a line feed.
func WriteRecords(w io.Writer, omitKey bool, separator string, each func(add func(key, value []byte) error) error) error {
	out := batch{w: w, omitKey: omitKey, separator: separator}
	return out.writeAll(chunkSize, each)
}

// batch gathers records into large writes.
type batch struct {
	w         io.Writer
	buf       []byte
	omitKey   bool
	separator string
}

func (b *batch) writeAll(size int, each func(add func(key, value []byte) error) error) error {
	buf := chunks.Get().(*[chunkSize]byte)
	defer chunks.Put(buf)
	b.buf = buf[:0:size]
	if err := each(b.add); err != nil {
		return err
	}
	return b.flush()
}

func (b *batch) add(key, value []byte) error {
	separator := b.separator
	if b.omitKey {
		key, separator = nil, ""
	}
	if len(key)+len(separator)+len(value) >= cap(b.buf)-len(b.buf) {
		return b.addAcrossWrites(key, []byte(separator), value, []byte("\n"))
	}
	buf := append(b.buf, key...)
	buf = append(buf, separator...)
	buf = append(buf, value...)
	b.buf = append(buf, '\n')
	return nil
}

func (b *batch) addAcrossWrites(parts ...[]byte) error {
	for _, part := range parts {
		for len(part) > 0 {
			n := min(len(part), cap(b.buf)-len(b.buf))
			b.buf, part = append(b.buf, part[:n]...), part[n:]
			if len(b.buf) == cap(b.buf) {
				if err := b.flush(); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (b *batch) flush() error {
	if len(b.buf) == 0 {
		return nil
	}
	_, err := b.w.Write(b.buf)
	b.buf = b.buf[:0]
	return err
}
