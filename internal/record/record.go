// Package record has Hadoop's rules for turning bytes into lines, and lines into keys and values.
// Records are bytes throughout and are never decoded.
package record

import "bytes"

// Sink takes records in order. It keeps none of the slices that it is given.
type Sink interface {
	// Add takes one record.
	Add(key, value []byte) error
	// AddLines takes one record for each line. Every line ends in a line feed and holds no carriage return.
	AddLines(lines []byte, fields Fields) error
}

// Fields says where a line's key ends: at the Keys-th Separator. A line with fewer is all key.
type Fields struct {
	Separator string
	Keys      int
}

// Cut divides a line, given without its line feed, into key and value.
func (f Fields) Cut(line []byte) (key, value []byte, found bool) {
	value = line
	for range max(f.Keys, 1) {
		var at int
		if len(f.Separator) == 1 {
			at = bytes.IndexByte(value, f.Separator[0])
		} else {
			at = bytes.Index(value, []byte(f.Separator))
		}
		if at < 0 {
			return line, nil, false
		}
		value = value[at+len(f.Separator):]
	}
	return line[:len(line)-len(value)-len(f.Separator)], value, true
}

// AddEach is AddLines for a sink that has no faster way than Add.
func AddEach(sink Sink, lines []byte, fields Fields) error {
	for line := range bytes.Lines(lines) {
		key, value, _ := fields.Cut(line[:len(line)-1])
		if err := sink.Add(key, value); err != nil {
			return err
		}
	}
	return nil
}

// Filter is a mapper or reducer that runs inside kozo. A reducer is given its records sorted.
type Filter interface {
	Add(key, value []byte) error
	// Close passes on what the filter still holds.
	Close() error
}
