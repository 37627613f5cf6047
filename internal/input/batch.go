package input

import "io"

// batch gathers records, as a mapper reads them, into large writes.
type batch struct {
	w         io.Writer
	buf       []byte
	omitKey   bool
	separator string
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
