// Package printable keeps users' text from giving orders to a terminal.
//
// Control characters and bytes that are not UTF-8 are written as escapes such as \x1b. DEL, the C1 controls and the
// marks that reorder text are written as \u009b is. JSON leaves just those raw, so JSON stays JSON and means the same.
package printable

import (
	"bufio"
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"

	"kozo/internal/problem"
)

// Line makes text safe to show as part of one line: tabs and newlines are escaped too.
func Line(text string) string { return string(escape(nil, []byte(text), false)) }

// Text is Line for text of several lines, which keeps its tabs and newlines.
func Text(text string) string { return string(escape(nil, []byte(text), true)) }

// Error is Text for an error, with its fix, if it has one, on the next line.
func Error(err error) string {
	if fix := problem.FixOf(err); fix != "" {
		return Text(err.Error() + "\n  fix: " + fix)
	}
	return Text(err.Error())
}

func escape(dst, text []byte, keepLayout bool) []byte {
	for len(text) > 0 {
		char, size := utf8.DecodeRune(text)
		switch {
		case char >= ' ' && char < 0x7f, keepLayout && (char == '\n' || char == '\t'):
			dst = append(dst, text[0])
		case char == '\n':
			dst = append(dst, `\n`...)
		case char == '\t':
			dst = append(dst, `\t`...)
		case char == '\r':
			dst = append(dst, `\r`...)
		case char < ' ', char == utf8.RuneError && size == 1:
			dst = fmt.Appendf(dst, `\x%02x`, text[0])
		case unicode.IsControl(char), unicode.Is(unicode.Bidi_Control, char):
			dst = fmt.Appendf(dst, `\u%04x`, char)
		default:
			dst = append(dst, text[:size]...)
		}
		text = text[size:]
	}
	return dst
}

// Writer buffers text and escapes all controls in it but tabs and newlines. Flush reports any error in writing.
type Writer struct {
	out *bufio.Writer
	// pending is the start of a character whose rest is still to come.
	pending, scratch []byte
}

// NewWriter returns a Writer in front of w.
func NewWriter(w io.Writer) *Writer { return &Writer{out: bufio.NewWriter(w)} }

func (w *Writer) Write(p []byte) (int, error) {
	text := append(w.pending, p...)
	whole := len(text)
	for i := max(0, len(text)-utf8.UTFMax+1); i < whole; i++ {
		if !utf8.FullRune(text[i:]) {
			whole = i
		}
	}
	w.scratch = escape(w.scratch[:0], text[:whole], true)
	w.pending = text[:copy(text, text[whole:])]
	_, err := w.out.Write(w.scratch)
	return len(p), err
}

// Flush writes all that is held back.
func (w *Writer) Flush() error {
	_, _ = w.out.Write(escape(nil, w.pending, true)) // The buffer keeps the error.
	w.pending = nil
	return w.out.Flush()
}
