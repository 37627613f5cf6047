package trial

import (
	"bytes"
	"context"
	"errors"
	"strconv"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"kozo/internal/record"
	"kozo/internal/task"
)

const (
	// maxCaptured bounds the memory that one run's records take, of which each costs rowOverhead beyond its bytes.
	maxCaptured = 128 << 20
	rowOverhead = 100

	shownRecords = 5
	shownBytes   = 160
)

var errFlood = errors.New("the scripts print too much")

// row is one record.
type row struct {
	key, value []byte
	// line, with its line feed, is set for a record that a script printed.
	line []byte
	// part is the part of the sample that the record stems from, and offset is about where in that file.
	part   int
	offset int64
}

func recordsOf(rows []row) task.Records {
	return func(_ context.Context, add func(key, value []byte) error) error {
		for _, r := range rows {
			if err := add(r.key, r.value); err != nil {
				return err
			}
		}
		return nil
	}
}

// emit gives rows to a sink in the way in which they first came.
func emit(rows []row, fields record.Fields, out record.Sink) (err error) {
	for i := 0; i < len(rows) && err == nil; i++ {
		if r := rows[i]; r.line != nil {
			err = out.AddLines(r.line, fields)
		} else {
			err = out.Add(r.key, r.value)
		}
	}
	return err
}

// capture is a record.Sink that keeps what it is given, and counts that in used.
type capture struct {
	rows []row
	used *atomic.Int64
}

func (c *capture) Add(key, value []byte) error {
	return c.keep(row{key: bytes.Clone(key), value: bytes.Clone(value)}, len(key)+len(value))
}

func (c *capture) AddLines(lines []byte, fields record.Fields) error {
	for line := range bytes.Lines(bytes.Clone(lines)) {
		key, value, _ := fields.Cut(line[:len(line)-1])
		if err := c.keep(row{key: key, value: value, line: line}, len(line)); err != nil {
			return err
		}
	}
	return nil
}

func (c *capture) keep(r row, size int) error {
	if c.used.Add(int64(size+rowOverhead)) > maxCaptured {
		return errFlood
	}
	c.rows = append(c.rows, r)
	return nil
}

func mapRows(rows []row, text func(row) string) []string {
	lines := make([]string, len(rows))
	for i, r := range rows {
		lines[i] = text(r)
	}
	return lines
}

func joined(rows []row, separator string) []string {
	return mapRows(rows, func(r row) string { return string(r.key) + separator + string(r.value) })
}

func asPrinted(rows []row) []string {
	return mapRows(rows, func(r row) string {
		if r.line != nil {
			return string(r.line[:len(r.line)-1])
		}
		return string(r.key) + "\t" + string(r.value)
	})
}

// Excerpt is a number of records, and the first of them.
type Excerpt struct {
	Records int      `json:"records"`
	First   []string `json:"first"`
}

func excerpt(lines []string) Excerpt {
	e := Excerpt{Records: len(lines), First: []string{}}
	for _, line := range lines[:min(len(lines), shownRecords)] {
		e.First = append(e.First, visible(line))
	}
	return e
}

// visible escapes, as Go would, all that the eye could miss: tabs, controls, odd spaces, bytes that are not UTF-8,
// a last space, and the backslash itself. It cuts a long record short.
func visible(text string) string {
	more := ""
	if len(text) > shownBytes {
		cut := shownBytes
		for cut > shownBytes-utf8.UTFMax && !utf8.RuneStart(text[cut]) {
			cut--
		}
		text, more = text[:cut], "... ("+strconv.Itoa(len(text))+" bytes)"
	} else if trimmed, ok := strings.CutSuffix(text, " "); ok {
		text, more = trimmed, `\x20`
	}
	pieces := strings.Split(text, `"`)
	for i, piece := range pieces {
		quoted := strconv.Quote(piece)
		pieces[i] = quoted[1 : len(quoted)-1]
	}
	return strings.Join(pieces, `"`) + more
}
