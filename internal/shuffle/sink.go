package shuffle

import (
	"slices"

	"kozo/internal/keyspec"
	"kozo/internal/record"
)

// Sink is a record.Sink that writes records to a run in the order given, as a combiner's output is written.
type Sink struct {
	*Writer
	Order   keyspec.Order
	Records int64

	line, encoded, frame []byte
}

// Add implements record.Sink.
func (s *Sink) Add(key, value []byte) error {
	s.Records++
	s.line = AppendLine(s.line[:0], key, value)
	if !s.Order.Plain() {
		s.encoded = s.Order.AppendKey(s.encoded[:0], key)
	}
	size := FrameOverhead + len(s.encoded) + len(s.line)
	s.frame = slices.Grow(s.frame[:0], size)[:size]
	PutFrame(s.frame, s.encoded, s.line, len(key))
	return s.Append(s.frame)
}

// AddLines implements record.Sink.
func (s *Sink) AddLines(lines []byte, fields record.Fields) error {
	return record.AddEach(s, lines, fields)
}
