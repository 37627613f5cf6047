package input

import (
	"bytes"
	"cmp"
	"math"
	"strconv"
	"unicode/utf8"

	"kozo/internal/codec"
)

const byteOrderMark = "\xef\xbb\xbf"

// lineScanner finds the ends of lines in a window.
type lineScanner struct {
	*window
	// delimiter is empty for LF, CR or CRLF.
	delimiter []byte
	// No CR lies between pos and the offset cr, and no LF between pos and lf. They save searching a chunk again for
	// each line when it has only one kind of ending.
	cr, lf int64
}

// find looks for the first ending in data, from an index on. It returns where the ending begins and its width. If
// there is none yet, the width is 0 and the index is where the search must resume once there is more data.
func (l *lineScanner) find(from int) (at, width int) {
	if len(l.delimiter) > 0 {
		if i := bytes.Index(l.data[from:], l.delimiter); i >= 0 {
			return from + i, len(l.delimiter)
		}
		return max(from, len(l.data)-len(l.delimiter)+1), 0
	}
	cr, lf := l.next('\r', from, &l.cr), l.next('\n', from, &l.lf)
	switch {
	case lf < cr:
		return lf, 1
	case cr == len(l.data), cr == len(l.data)-1 && !l.eof:
		return cr, 0
	case lf == cr+1 && lf < len(l.data):
		return cr, 2
	}
	return cr, 1
}

// next returns the index of the first c in data from an index on, or else the length of data.
func (l *lineScanner) next(c byte, from int, searched *int64) int {
	i := max(from, int(*searched-l.pos))
	if i < len(l.data) && l.data[i] != c {
		if n := bytes.IndexByte(l.data[i:], c); n >= 0 {
			i += n
		} else {
			i = len(l.data)
		}
	}
	*searched = l.pos + int64(i)
	return i
}

// skip consumes the rest of a line without holding it.
//
// Hadoop abandons an unwanted line at the split's end if it has passed maxLength bytes of it by then, and takes the
// remainder for a line. So does skip, given the offset at which the line began.
func (l *lineScanner) skip(began, maxLength int64) error {
	for {
		at, width := l.find(0)
		if over := l.end - l.pos; over >= 0 && over <= int64(at) && l.end-began >= maxLength {
			l.consume(int(over))
			return nil
		}
		if width == 0 && l.eof {
			l.consume(len(l.data))
			return nil
		}
		if l.consume(at + width); width > 0 {
			return nil
		}
		if err := l.fill(); err != nil {
			return err
		}
	}
}

// owns says whether the line at pos belongs to the piece: whether the ending before it begins inside. Of a CRLF,
// only the LF counts.
func (l *lineScanner) owns() bool { return l.pos-int64(max(len(l.delimiter), 1)) < l.end }

// eachLine calls visit with every line of the piece, less its ending, and the line's offset.
func (s *source) eachLine(visit func(offset int64, line []byte) error) error {
	settings := &s.reader.settings
	maxLength := cmp.Or(settings.MaxLineLength, math.MaxInt64)
	c := codec.ForFile(s.URI)
	abandonAt := maxLength
	if c != nil {
		abandonAt = math.MaxInt64
	}
	return s.slide(c, func(w *window) error {
		l := lineScanner{window: w, delimiter: []byte(settings.Delimiter)}
		if s.Start > 0 {
			if err := l.skip(s.Start, abandonAt); err != nil {
				return err
			}
		}
		for from := 0; l.owns(); {
			at, width := l.find(from)
			whole := width > 0 || l.eof
			if width == 0 && l.eof {
				at = len(l.data)
			}
			offset, line := l.pos, l.data[:at]
			if offset == 0 {
				line = bytes.TrimPrefix(line, []byte(byteOrderMark))
			}
			from = 0
			var err error
			switch size := int64(len(line) + width); {
			case size == 0 && whole:
				return nil
			case size >= maxLength && (whole || at >= len(byteOrderMark)): // Fewer bytes may yet turn out to be a mark.
				s.skipped++
				err = l.skip(offset, abandonAt)
			case int64(len(line)) > settings.MaxRecord:
				err = s.tooLong(offset)
			case whole:
				l.consume(at + width)
				s.reader.count++
				err = visit(offset, line)
			default:
				from, err = at, l.fill()
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// withOffsets makes each line a record whose key is its offset.
func withOffsets(visit func(key, value []byte) error) func(int64, []byte) error {
	digits := make([]byte, 0, len("9223372036854775807"))
	return func(offset int64, line []byte) error { return visit(strconv.AppendInt(digits, offset, 10), line) }
}

// withKeys cuts each line into a key and a value.
func withKeys(separator string, visit func(key, value []byte) error) func(int64, []byte) error {
	// Hadoop keeps only the low byte of the first character.
	first, _ := utf8.DecodeRuneInString(cmp.Or(separator, "\t"))
	return func(_ int64, line []byte) error {
		if i := bytes.IndexByte(line, byte(first)); i >= 0 {
			return visit(line[:i], line[i+1:])
		}
		return visit(line, nil)
	}
}
