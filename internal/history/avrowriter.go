package history

import (
	"encoding/binary"
	"time"
)

// The branches of a union that may be null.
const absent, present = 0, 1

// avro appends values in Avro's binary encoding.
type avro []byte

func (a avro) long(values ...int64) avro {
	for _, value := range values {
		a = binary.AppendVarint(a, value)
	}
	return a
}

func (a avro) int(values ...int) avro {
	for _, value := range values {
		a = a.long(int64(value))
	}
	return a
}

func (a avro) time(t time.Time) avro { return a.long(int64(millis(t))) }

func (a avro) text(values ...string) avro {
	for _, value := range values {
		a = append(a.int(len(value)), value...)
	}
	return a
}

// textIf appends a union of null and string.
func (a avro) textIf(known bool, value string) avro {
	if !known {
		return a.int(absent)
	}
	return a.int(present).text(value)
}

// noSamples appends the four empty arrays in which Hadoop keeps an attempt's progress over time.
func (a avro) noSamples() avro { return a.int(0, 0, 0, 0) }
