package output

import (
	"bytes"
	"unicode/utf8"

	"kozo/internal/record"
)

// A bufio.Writer keeps its first error and returns it from every later call, so only the last call of a series
// is checked here.

func (w *Writer) addText(key, value []byte) error {
	separator := w.settings.Separator
	if len(key)+len(separator)+len(value) < w.buffer.Available() {
		line := append(append(append(w.buffer.AvailableBuffer(), key...), separator...), value...)
		_, err := w.buffer.Write(append(line, '\n'))
		return err
	}
	_, _ = w.buffer.Write(key)
	_, _ = w.buffer.WriteString(separator)
	_, _ = w.buffer.Write(value)
	return w.buffer.WriteByte('\n')
}

// addTextLines writes each line as key, separator and value, and counts the lines. A line that a script printed
// with the same separator is that already, unless it is all key.
func (w *Writer) addTextLines(lines []byte, fields record.Fields) (int, error) {
	separator := w.settings.Separator
	if fields.Separator != separator {
		return countLines(lines), w.rewrite(lines, fields)
	}
	if fields.Keys > 1 || len(separator) != 1 || separator[0] >= utf8.RuneSelf || separator[0] == '\n' {
		size, count := keyedPrefix(lines, fields)
		if err := w.pass(lines[:size]); err != nil {
			return count, err
		}
		return count + countLines(lines[size:]), w.rewrite(lines[size:], fields)
	}
	scan := scannerFor(lines)
	size, count := scan.separated(lines, separator[0])
	if err := w.pass(lines[:size]); err != nil {
		return count, err
	}
	return count + countLines(lines[size:]), w.complete(lines[size:], scan)
}

// keyedPrefix measures the leading lines that have all their key fields.
func keyedPrefix(lines []byte, fields record.Fields) (size, count int) {
	for line := range bytes.Lines(lines) {
		if _, _, found := fields.Cut(line[:len(line)-1]); !found {
			break
		}
		size += len(line)
		count++
	}
	return size, count
}

// pass writes lines as they are, and large amounts without a copy.
func (w *Writer) pass(lines []byte) error {
	if len(lines) < directSize {
		_, err := w.buffer.Write(lines)
		return err
	}
	if err := w.buffer.Flush(); err != nil {
		return err
	}
	_, err := w.unbuffered.Write(lines)
	return err
}

func (w *Writer) rewrite(lines []byte, fields record.Fields) error {
	for line := range bytes.Lines(lines) {
		key, value, _ := fields.Cut(line[:len(line)-1])
		if err := w.addText(key, value); err != nil {
			return err
		}
	}
	return nil
}

// complete writes lines, with a separator at the end of those that have none, straight into the buffer.
func (w *Writer) complete(lines []byte, scan scanner) error {
	separator := w.settings.Separator
	for len(lines) > 0 {
		if w.buffer.Available() < directSize {
			if err := w.buffer.Flush(); err != nil {
				return err
			}
		}
		// Lines at most double in size.
		size := bytes.LastIndexByte(lines[:min(len(lines), (w.buffer.Available()-slack)/2)], '\n') + 1
		var err error
		if size > 0 {
			_, err = w.buffer.Write(scan.complete(w.buffer.AvailableBuffer(), lines[:size], separator[0]))
		} else {
			size = bytes.IndexByte(lines, '\n') + 1
			err = w.rewrite(lines[:size], record.Fields{Separator: separator, Keys: 1})
		}
		if err != nil {
			return err
		}
		lines = lines[size:]
	}
	return nil
}

func countLines(lines []byte) int { return bytes.Count(lines, []byte{'\n'}) }
