package sorter

import (
	"bytes"
	"strconv"

	"kozo/internal/problem"
	"kozo/internal/record"
)

// Explicit is a record.Sink in front of a Buffer that takes each record's first field as its partition, and drops it.
type Explicit struct {
	Buffer *Buffer
	// Fields divides the records that do not come as lines.
	Fields record.Fields
}

// Add implements record.Sink.
func (e Explicit) Add(key, value []byte) error { return e.add(key, value, e.Fields) }

// AddLines implements record.Sink.
func (e Explicit) AddLines(lines []byte, fields record.Fields) error {
	for line := range bytes.Lines(lines) {
		number, rest, _ := record.Fields{Separator: fields.Separator, Keys: 1}.Cut(line[:len(line)-1])
		if err := e.add(number, rest, fields); err != nil {
			return err
		}
	}
	return nil
}

func (e Explicit) add(number, rest []byte, fields record.Fields) error {
	b := e.Buffer
	partition, err := strconv.Atoi(string(number))
	if err != nil || partition < 0 || partition >= b.rules.Partitions {
		return problem.New(problem.Failure, "the mapper printed a line whose first field is %.40q, which is not a reducer's number", number).
			WithFix("with -partitioner explicit, start each line with a number from 0 to %d and the separator", b.rules.Partitions-1)
	}
	// Records that are alike may still go to different reducers.
	b.chosen, b.repeats.active = partition, false
	key, value, _ := fields.Cut(rest)
	return b.Add(key, value)
}
