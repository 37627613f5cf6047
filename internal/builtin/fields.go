package builtin

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"kozo/internal/javatext"
	"kozo/internal/record"
)

// maxSelected is the most fields that a key or a value can list.
const maxSelected = 1 << 20

// Selection is what FieldSelectionMapReduce makes of a record's fields. It is safe for concurrent use.
type Selection struct {
	key, value fieldList
	separator  []byte
	// pattern is nil if the separator matches only itself.
	pattern *regexp.Regexp
}

type fieldList struct {
	fields []int
	// rest adds every field from this one on, unless it is negative.
	rest int
}

func (l fieldList) empty() bool { return len(l.fields) == 0 && l.rest < 0 }

// NewSelection reads a spec such as "2,0:3,5-7,9-", which lists the fields of the key and of the value from 0.
// As in Hadoop, separator is a regular expression when records are divided and plain text when they are joined.
func NewSelection(spec, separator string) (*Selection, error) {
	s := &Selection{separator: []byte(separator)}
	lists := append(strings.Split(spec, ":"), "")
	var err error
	if s.key, err = parseFieldList(lists[0]); err != nil {
		return nil, err
	}
	s.key.rest = -1 // Hadoop reads an open range in the key, and drops it.
	if s.value, err = parseFieldList(lists[1]); err != nil {
		return nil, err
	}
	if separator == "" || regexp.QuoteMeta(separator) != separator {
		if s.pattern, err = regexp.Compile(separator); err != nil {
			return nil, fmt.Errorf("the field separator is a regular expression: %w", err)
		}
	}
	return s, nil
}

func parseFieldList(text string) (fieldList, error) {
	list := fieldList{rest: -1}
	for item := range strings.SplitSeq(text, ",") {
		if item == "" {
			continue
		}
		from, to, isRange := strings.Cut(item, "-")
		from = cmp.Or(from, "0")
		first, firstErr := strconv.ParseInt(from, 10, 32)
		last, lastErr := strconv.ParseInt(cmp.Or(to, from), 10, 32)
		switch {
		case firstErr != nil || lastErr != nil:
			return list, fmt.Errorf("%q is not a field number or a range such as 2-4 or 5-", item)
		case isRange && to == "":
			list.rest = int(first)
		case int64(len(list.fields))+last-first >= maxSelected:
			return list, fmt.Errorf("more than %d fields are selected", maxSelected)
		default:
			for field := first; field <= last; field++ {
				list.fields = append(list.fields, int(field))
			}
		}
	}
	return list, nil
}

// Selects reports whether the spec gives records a key, and a value. Hadoop's text output puts no separator in a
// reducer's record that lacks either.
func (s *Selection) Selects() (key, value bool) { return !s.key.empty(), !s.value.empty() }

// Mapper selects from each value or, unless omitKey is set, from key and value run together.
func (s *Selection) Mapper(out record.Sink, omitKey bool) record.Filter {
	return &selector{Selection: s, out: out, omitKey: omitKey}
}

// Reducer selects from each key and value, joined by the separator.
func (s *Selection) Reducer(out record.Sink) record.Filter {
	return &selector{Selection: s, out: out, reducing: true}
}

type selector struct {
	*Selection
	out               record.Sink
	omitKey, reducing bool

	fields                 [][]byte
	line, outKey, outValue []byte
}

func (s *selector) Add(key, value []byte) error {
	s.line = s.line[:0]
	if !s.omitKey {
		s.line = append(s.line, javatext.Repair(nil, key)...)
	}
	if s.reducing {
		s.line = append(s.line, s.separator...)
	}
	s.line = append(s.line, javatext.Repair(nil, value)...)
	s.divide()
	s.outKey, s.outValue = s.join(s.outKey[:0], s.key), s.join(s.outValue[:0], s.value)
	switch {
	case !s.key.empty():
		return s.out.Add(s.outKey, s.outValue)
	case s.reducing && s.value.empty():
		return nil
	}
	return s.out.Add(s.outValue, nil)
}

func (s *selector) Close() error { return nil }

// divide is Java's String.split, which drops empty fields at the end.
func (s *selector) divide() {
	s.fields = s.fields[:0]
	if s.pattern == nil {
		for field := range bytes.SplitSeq(s.line, s.separator) {
			s.fields = append(s.fields, field)
		}
	} else {
		from := 0
		for _, match := range s.pattern.FindAllIndex(s.line, -1) {
			if match[1] > 0 {
				s.fields, from = append(s.fields, s.line[from:match[0]]), match[1]
			}
		}
		s.fields = append(s.fields, s.line[from:])
	}
	for len(s.line) > 0 && len(s.fields) > 0 && len(s.fields[len(s.fields)-1]) == 0 {
		s.fields = s.fields[:len(s.fields)-1]
	}
}

// join ends each field with the separator and then drops one character, however long the separator is.
func (s *selector) join(dst []byte, list fieldList) []byte {
	for _, i := range list.fields {
		if i < len(s.fields) {
			dst = append(dst, s.fields[i]...)
		}
		dst = append(dst, s.separator...)
	}
	for i := list.rest; i >= 0 && i < len(s.fields); i++ {
		dst = append(append(dst, s.fields[i]...), s.separator...)
	}
	_, size := utf8.DecodeLastRune(dst)
	return dst[:len(dst)-size]
}
