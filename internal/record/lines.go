package record

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

// ErrTooLong says that a line is longer than the caller's limit.
var ErrTooLong = errors.New("line too long")

// ReadLines reads r to its end through buf, and hands take what it reads as whole lines that Sink.AddLines accepts.
// As in Hadoop, a line ends at LF, CR or CRLF, or at the end of r. A line may outgrow buf, up to limit bytes.
func ReadLines(r io.Reader, buf []byte, limit int, take func(lines []byte) error) error {
	held, afterCR := 0, false
	for {
		if held > limit {
			return ErrTooLong
		}
		if held == len(buf) {
			buf = slices.Grow(buf, min(held, limit+1-held))
			buf = buf[:cap(buf)]
		}
		n, readErr := r.Read(buf[held:min(len(buf), limit+1)])
		n = len(UnifyLineEnds(buf[held:held+n], &afterCR))
		whole := 0
		if last := bytes.LastIndexByte(buf[held:held+n], '\n'); last >= 0 {
			whole = held + last + 1
		}
		held += n
		if whole > 0 {
			if err := take(buf[:whole]); err != nil {
				return err
			}
			held = copy(buf, buf[whole:held])
		}
		switch {
		case readErr == nil:
		case !errors.Is(readErr, io.EOF):
			return readErr
		case held == 0:
			return nil
		default:
			return take(append(buf[:held], '\n'))
		}
	}
}

// UnifyLineEnds rewrites CR and CRLF as LF in place, in one chunk of a stream. afterCR carries from chunk to chunk
// whether the last byte was a CR.
func UnifyLineEnds(chunk []byte, afterCR *bool) []byte {
	if len(chunk) == 0 {
		return chunk
	}
	rest := chunk
	if *afterCR && rest[0] == '\n' {
		rest = rest[1:]
	}
	*afterCR = chunk[len(chunk)-1] == '\r'
	unified := chunk[:0]
	for {
		cr := bytes.IndexByte(rest, '\r')
		if cr < 0 && len(rest) == len(chunk) {
			return chunk
		}
		if cr < 0 {
			return append(unified, rest...)
		}
		next := bytes.TrimPrefix(rest[cr+1:], []byte{'\n'})
		unified, rest = append(append(unified, rest[:cr]...), '\n'), next
	}
}
