package keyspec

import (
	"encoding/binary"
	"slices"
)

// Order is an order of keys. The zero value is plain byte order. It is safe for concurrent use.
type Order struct {
	spans     []span
	separator []byte
	// onePass says that appendFields can stand in for the general rule.
	onePass bool
}

// NewOrder returns the order of KeyFieldBasedComparator, and the words of options that have no meaning to it.
func NewOrder(options, separator string) (order Order, ignored []string, err error) {
	spans, ignored, err := parse(options)
	if err != nil || len(spans) == 0 || spans[0] == (span{field: 1, char: 1}) {
		return Order{}, ignored, err
	}
	return Order{spans, []byte(separator), takesOnePass(spans, separator)}, ignored, nil
}

// LongOrder is the order of keys that are LongWritables in Hadoop, and decimal numbers here.
// Keys that turn out not to be numbers come in byte order.
func LongOrder() Order {
	return Order{spans: []span{{field: 1, char: 1, numeric: true}, {field: 1, char: 1}}}
}

// Fields is the number of fields that a key needs for every -k option to find its start.
func (o *Order) Fields() int { return fieldsNeeded(o.spans) }

// Plain reports whether keys compare as they are, with no need of AppendKey.
func (o *Order) Plain() bool { return len(o.spans) == 0 }

// AppendKey appends to dst at least one byte, such that bytes.Compare puts the results for two keys in this order.
// Different keys may give the same bytes. It may write to all of dst's spare capacity.
func (o *Order) AppendKey(dst, key []byte) []byte {
	switch {
	case o.onePass:
		return o.appendFields(dst, key)
	case o.Plain():
		return appendText(dst, key)
	}
	return o.appendSpans(dst, key)
}

func (o *Order) appendSpans(dst, key []byte) []byte {
	fields := cursor{key: key, separator: o.separator}
	for i := range o.spans {
		s, from := &o.spans[i], len(dst)
		start, end := fields.locate(s)
		var field []byte
		switch {
		case start == -1:
			// Hadoop compares serialized keys, in which the byte before the first is the length.
			var buffer [64]byte
			field = append(append(buffer[:0], byte(len(key))), key[:max(end, 0)]...)
		case start >= 0 && end > start:
			field = key[start:end]
		}
		switch {
		case start == missing:
			dst = append(dst, 0, 0)
		case s.numeric:
			dst = appendNumber(dst, field)
		case end < start:
			dst = binary.BigEndian.AppendUint32(append(dst, 0, 1), uint32(end-start))
		default:
			dst = appendText(dst, field)
		}
		if s.reverse {
			invert(dst[from:])
		}
	}
	return dst
}

func invert(item []byte) {
	for i := range item {
		item[i] = ^item[i]
	}
}

const (
	textEnd = 1
	escape  = 2
)

func appendText(dst, text []byte) []byte {
	dst = slices.Grow(dst, len(text)+1)
	item := dst[len(dst) : len(dst)+len(text)+1]
	for i, b := range text {
		if b <= escape {
			return appendEscaped(dst[:len(dst)+i], text[i:])
		}
		item[i] = b
	}
	item[len(text)] = textEnd
	return dst[:len(dst)+len(item)]
}

func appendEscaped(dst, text []byte) []byte {
	for _, b := range text {
		if b <= escape {
			dst = append(dst, escape)
		}
		dst = append(dst, b)
	}
	return append(dst, textEnd)
}
