package keyspec

import "errors"

// Leading is the start of a sort key that holds its partition key. Keys with one partition key are neighbours in the
// order, so a cut at a leading part never divides them.
type Leading struct {
	// order encodes the first items of an encoded key. Of a plain key the first fields lead, or with 0 all of it.
	order     Order
	fields    int
	separator []byte
}

// NewLeading returns the leading part that partitioner options name, or the whole sort key if they are empty.
func NewLeading(order Order, options, separator string) (Leading, error) {
	spans, _, err := parse(options)
	if err != nil || len(spans) == 0 {
		return Leading{order: order}, err
	}
	notLeading := errors.New("the fields that choose the reducer must be the first ones that keys are sorted by")
	spans = byField(spans)
	if order.Plain() {
		for i, s := range spans {
			if !s.sameBytes(span{field: i + 1, char: 1, endField: i + 1}) {
				return Leading{}, notLeading
			}
		}
		return Leading{fields: len(spans), separator: []byte(separator)}, nil
	}
	for n := range order.spans {
		if leading := byField(order.spans[:n+1]); len(leading) == len(spans) {
			for i, s := range spans {
				if !s.sameBytes(leading[i]) {
					return Leading{}, notLeading
				}
			}
			order.spans = order.spans[:n+1]
			return Leading{order: order}, nil
		}
	}
	return Leading{}, notLeading
}

// maxLeadingFields bounds how far byField expands a span.
const maxLeadingFields = 1000

// byField spells -k1,2 as -k1,1 -k2,2.
func byField(spans []span) (single []span) {
	for _, s := range spans {
		for ; s.char == 1 && s.endChar == 0 && s.field < s.endField && s.endField <= maxLeadingFields; s.field++ {
			single = append(single, span{field: s.field, char: 1, endField: s.field})
		}
		single = append(single, s)
	}
	return single
}

func (s span) sameBytes(other span) bool {
	other.numeric, other.reverse = s.numeric, s.reverse
	return s == other
}

// Append appends the leading part of key's sort key to dst.
func (l *Leading) Append(dst, key []byte) []byte {
	if !l.order.Plain() {
		return l.order.AppendKey(dst, key)
	}
	fields := cursor{key: key, separator: l.separator}
	if l.fields == 0 || !fields.seek(l.fields+1) {
		return append(dst, key...)
	}
	// A separator such as | sorts after letters, so without it a cut would fall far before its own keys.
	if l.separator[0] >= ' ' {
		return append(dst, key[:fields.previousEnd+1]...)
	}
	return append(dst, key[:fields.previousEnd]...)
}
