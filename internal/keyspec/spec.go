// Package keyspec orders and partitions keys as Hadoop's comparators and partitioners do.
//
// An Order encodes a key once into bytes that compare plainly. The encoding has one item for each -k option. No item
// is a prefix of another, so inverting its bits reverses its order.
//
//	missing field   00 00
//	text            the bytes, with 00, 01 and 02 each behind a 02; then 01
//	                (a span that ends before it starts: 00 01 and its length)
//	number          v = integer part * 4 + rest, inverted for a negative number
//	                80+v if v < 70 hex; else F0+n and v in n bytes; else FA, the count of digits, the digits, rest
//	  rest 0, 2     then the byte that breaks ties between equal integers
//	  rest 1        nothing more
//	  rest 3        then the fraction, four bits to a character, ending in four zero bits
package keyspec

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// span is one -k option. Fields and characters count from 1; 0 for endField or endChar means "to the end".
type span struct {
	field, char       int
	endField, endChar int
	numeric, reverse  bool
}

// parse reads the options of KeyFieldBasedComparator and KeyFieldBasedPartitioner. It returns the words that Hadoop
// passes over as well.
func parse(options string) (spans []span, ignored []string, err error) {
	if options == "" {
		return nil, nil, nil
	}
	whole := span{field: 1, char: 1}
	words := strings.FieldsFunc(options, func(r rune) bool { return strings.ContainsRune(" \t\n\r\f", r) })
	for i := 0; i < len(words); i++ {
		positions, isKey := strings.CutPrefix(words[i], "-k")
		if isKey && positions == "" && i+1 < len(words) {
			i++
			positions = words[i]
		}
		switch word := words[i]; {
		case isKey && positions != "":
			s, ok := parseSpan(positions)
			if !ok {
				return nil, nil, fmt.Errorf("-k%s is not of the form -kFIELD[.CHAR][n][r][,FIELD[.CHAR][n][r]]", positions)
			}
			spans = append(spans, s)
		case word == "-n", word == "-r", word == "-nr":
			whole.readFlags(word[1:])
		default:
			ignored = append(ignored, word)
		}
	}
	for i, s := range spans {
		if !s.numeric && !s.reverse {
			spans[i].numeric, spans[i].reverse = whole.numeric, whole.reverse
		}
	}
	if spans == nil {
		spans = []span{whole}
	}
	return spans, ignored, nil
}

func parseSpan(text string) (s span, ok bool) {
	from, to, bounded := strings.Cut(text, ",")
	if s.field, s.char, ok = parsePosition(s.readFlags(from), 1); ok && bounded {
		s.endField, s.endChar, ok = parsePosition(s.readFlags(to), 0)
	}
	s.field = max(s.field, 1)
	if s.endField < 0 {
		s.endField = 1
	}
	return s, ok
}

// readFlags takes the letters off the end of a position.
func (s *span) readFlags(position string) string {
	s.numeric = s.numeric || strings.Contains(position, "n")
	s.reverse = s.reverse || strings.Contains(position, "r")
	return strings.TrimRight(position, "nr")
}

func parsePosition(text string, defaultChar int64) (field, char int, ok bool) {
	fieldText, charText, hasChar := strings.Cut(text, ".")
	f, err := strconv.ParseInt(fieldText, 10, 32)
	c := defaultChar
	if hasChar && err == nil {
		c, err = strconv.ParseInt(charText, 10, 32)
	}
	return int(f), int(c), err == nil && c >= 0
}

func fieldsNeeded(spans []span) int {
	fields := 1
	for _, s := range spans {
		fields = max(fields, s.field)
	}
	return fields
}

// cursor finds the fields of one key. It reads the key once if the fields are asked for in order.
type cursor struct {
	key, separator []byte
	// field ends at end, which is where a separator starts, unless field is the last.
	field, end int
	last       bool
	// previousEnd is the end of the field before.
	previousEnd int
}

// seek moves to a field, and reports whether the key has it.
func (c *cursor) seek(field int) bool {
	if field < c.field || c.field == 0 {
		c.field, c.end, c.last = 0, -1, false
	}
	for ; c.field < field; c.field++ {
		if c.last {
			return false
		}
		c.previousEnd = c.end
		from, offset := c.end+1, -1
		if len(c.separator) == 1 {
			offset = bytes.IndexByte(c.key[from:], c.separator[0])
		} else if from <= len(c.key) {
			offset = bytes.Index(c.key[from:], c.separator)
		}
		if c.end = from + offset; offset < 0 {
			c.end, c.last = len(c.key), true
		}
	}
	return true
}

// drift is how far off Hadoop is about the current field. It steps one byte past each separator when it measures the
// fields, and a whole separator when it adds them up.
func (c *cursor) drift() int { return (c.field - 1) * (len(c.separator) - 1) }

// missing is the start of a span that the key does not have.
const missing = math.MinInt

// locate returns the offsets of s in the key. The end may lie before the start, and character 0 may lie at -1.
func (c *cursor) locate(s *span) (start, end int) {
	if s.field > 1 {
		if !c.seek(s.field) {
			return missing, 0
		}
		start = c.previousEnd + 1 + c.drift()
	}
	if start += s.char - 1; start >= len(c.key) {
		return missing, 0
	}
	switch {
	case s.endField == 0 || !c.seek(s.endField):
		return start, len(c.key)
	case s.endChar == 0:
		return start, min(c.end+c.drift(), len(c.key))
	}
	return start, min(c.previousEnd+1+c.drift()+s.endChar, len(c.key))
}
