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
func (e Explicit) Add(number, rest []byte) error {
	b := e.Buffer
	b.chosen, b.dealt = b.chosen[:0], 0
	if err := e.choose(number); err != nil {
		return err
	}
	key, value, _ := e.Fields.Cut(rest)
	return b.Add(key, value)
}

// AddLines implements record.Sink.
func (e Explicit) AddLines(lines []byte, fields record.Fields) error {
	b := e.Buffer
	b.chosen, b.dealt, b.unnumbered = b.chosen[:0], 0, b.unnumbered[:0]
	for line := range bytes.Lines(lines) {
		number, rest, _ := record.Fields{Separator: fields.Separator, Keys: 1}.Cut(line[:len(line)-1])
		if err := e.choose(number); err != nil {
			return err
		}
		b.unnumbered = append(append(b.unnumbered, rest...), '\n')
	}
	return b.AddLines(b.unnumbered, fields)
}

func (e Explicit) choose(number []byte) error {
	b := e.Buffer
	partition, err := strconv.Atoi(string(number))
	if err != nil || partition < 0 || partition >= b.rules.Partitions {
		return problem.New(problem.Failure, "the mapper printed a line whose first field is %.40q, which is not a reducer's number", number).
			WithFix("with -partitioner explicit, start each line with a number from 0 to %d and the separator", b.rules.Partitions-1)
	}
	b.chosen = append(b.chosen, partition)
	return nil
}
