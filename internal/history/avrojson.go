package history

import "encoding/json"

// jsonDecoder reads Avro's JSON encoding. The field names say all that it needs, so it ignores the schema, which
// some real files get wrong. An object that is no set of counters is an event or a union's wrapper, and is entered.
type jsonDecoder struct {
	cursor
	rec    *record
	shapes shapes
	parsed []parsedCounter
}

func (d *jsonDecoder) decode(b []byte, _ bool, rec *record) (int, error) {
	d.cursor, d.rec = cursor{b: b}, rec
	if d.skipSpace(); d.at == 0 {
		d.object(func(key []byte) { d.value(fieldNamed(key)) })
	}
	return d.at, d.err
}

// value reads any value, and keeps it if it is one of the record's fields.
func (d *jsonDecoder) value(f field) {
	switch char := d.peek(); {
	case char == '"':
		d.rec.setText(f, d.text())
	case char == '[':
		d.list('[', ']', func() { d.value(ignored) })
	case char == '{' && f.isCounters():
		d.counters(d.rec.counters(f))
	case char == '{' && f != ignored:
		d.object(func([]byte) { d.value(f) })
	case char == '{':
		d.object(func(key []byte) { d.value(fieldNamed(key)) })
	default:
		d.rec.setNumber(f, d.scalar())
	}
}

// scalar reads a number, true, false or null. It gives 1 for true, and 0 for all else that is no integer.
func (d *jsonDecoder) scalar() int64 {
	start := d.at
	for char := d.peek(); char > ' ' && char != ',' && char != '}' && char != ']'; char = d.peek() {
		d.at++
	}
	word := d.b[start:d.at]
	value, n := decimal(word)
	switch {
	case n > 0 && n == len(word):
		return value
	case string(word) == "true":
		return 1
	case !json.Valid(word):
		d.damaged("%.20q is no value", word)
	}
	return 0
}

func (d *jsonDecoder) text() []byte {
	start := d.at
	d.expect('"')
	raw, escaped := d.quoted()
	if !escaped {
		return raw
	}
	var text string
	if err := json.Unmarshal(d.b[start:d.at], &text); err != nil {
		d.damaged("%v", err)
	}
	return []byte(text)
}

func (d *jsonDecoder) list(open, end byte, item func()) {
	d.expect(open)
	d.skipSpace()
	if d.descend() && !d.accept(end) {
		for more := true; more; more = d.accept(',') {
			d.skipSpace()
			item()
			d.skipSpace()
		}
		d.expect(end)
	}
	d.depth--
}

func (d *jsonDecoder) object(member func(key []byte)) {
	d.list('{', '}', func() {
		key := d.text()
		d.skipSpace()
		d.expect(':')
		d.skipSpace()
		member(key)
	})
}

func (d *jsonDecoder) counters(into *Counters) {
	if d.matchCounters(&d.shapes, into) {
		return
	}
	start := d.at
	d.parsed = d.parsed[:0]
	d.counterPart()
	if d.err == nil {
		*into = d.shapes.learn(d.b[:d.at], start, d.parsed)
	}
}

// counterPart reads a union's wrapper, a set, a group or a counter.
func (d *jsonDecoder) counterPart() {
	var part parsedCounter
	first, isGroup := len(d.parsed), false
	d.object(func(key []byte) {
		switch char := d.peek(); {
		case char == '{':
			d.counterPart()
		case char == '[':
			isGroup = string(key) == "counts"
			d.list('[', ']', d.counterPart)
		case char == '"' && string(key) == "name":
			part.name = d.text()
		case char == '"' && string(key) == "displayName":
			part.label = d.text()
		case char != '"' && string(key) == "value":
			part.start = d.at
			part.value = d.scalar()
			part.end = d.at
		default:
			d.value(ignored)
		}
	})
	if isGroup {
		nameGroup(d.parsed[first:], part.name, part.label)
	} else if part.end > 0 && first == len(d.parsed) {
		d.parsed = append(d.parsed, part)
	}
}
