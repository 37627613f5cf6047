package history

import (
	"encoding/binary"
	"errors"
)

// binaryDecoder reads Avro's binary encoding by the schema in the file, since positions vary between versions.
type binaryDecoder struct {
	cursor
	schema *avroType
	rec    *record
	// values counts the values in this record. A schema can describe endless values that take no bytes.
	values int
	parsed []parsedCounter
}

func (d *binaryDecoder) decode(b []byte, _ bool, rec *record) (int, error) {
	d.cursor, d.rec, d.values = cursor{b: b}, rec, 0
	d.value(d.schema, ignored)
	if d.err == nil && d.at == 0 {
		return 0, errors.New("the schema describes no events")
	}
	return d.at, d.err
}

func (d *binaryDecoder) integer() int64 {
	value, n := binary.Varint(d.b[d.at:])
	if n <= 0 {
		if n == 0 {
			d.at = len(d.b)
		}
		d.damaged("a number is too long")
		return 0
	}
	d.at += n
	return value
}

func (d *binaryDecoder) take(n int64) []byte {
	switch {
	case n < 0 || n > maxRecordBytes:
		d.damaged("a length of %d", n)
	case n > int64(len(d.b)-d.at):
		d.fail(errShort)
	default:
		d.at += int(n)
		return d.b[d.at-int(n) : d.at]
	}
	return nil
}

// value reads a value of any type, and keeps it if it is one of the record's fields.
func (d *binaryDecoder) value(t *avroType, f field) {
	if d.values++; d.values > 4*d.at+256 {
		d.fail(errors.New("the schema describes values with no bytes"))
	}
	if !d.descend() {
		return
	}
	switch t.kind {
	case avroFixed:
		d.take(int64(t.size))
	case avroBoolean, avroInteger: // A true is the byte 1, which reads as a number other than 0.
		d.rec.setNumber(f, d.integer())
	case avroText:
		d.rec.setText(f, d.take(d.integer()))
	case avroArray, avroMap:
		d.items(t, func(item *avroType) { d.value(item, ignored) })
	case avroUnion:
		if branch := d.integer(); branch >= 0 && branch < int64(len(t.members)) {
			d.value(t.members[branch].avroType, f)
		} else {
			d.damaged("branch %d of a union of %d", branch, len(t.members))
		}
	case avroRecord:
		if f.isCounters() {
			d.counters(t, d.rec.counters(f))
			break
		}
		for _, member := range t.members {
			d.value(member.avroType, member.field)
		}
	}
	d.depth--
}

func (d *binaryDecoder) items(t *avroType, read func(item *avroType)) {
	for count := d.integer(); count != 0; count = d.integer() {
		if count < 0 {
			count = -count
			d.integer() // The block's size in bytes.
		}
		for ; count > 0 && d.err == nil; count-- {
			if t.kind == avroMap {
				d.take(d.integer())
			}
			read(t.members[0].avroType)
		}
	}
}

func (d *binaryDecoder) counters(t *avroType, into *Counters) {
	if t.shapes == nil {
		t.shapes = &shapes{integer: binary.Varint}
	}
	if d.matchCounters(t.shapes, into) {
		return
	}
	start := d.at
	d.parsed = d.parsed[:0]
	d.counterPart(t)
	if d.err == nil {
		*into = t.shapes.learn(d.b[:d.at], start, d.parsed)
	}
}

// counterPart reads a set, a group or a counter. All three are records with a name.
func (d *binaryDecoder) counterPart(t *avroType) {
	var part parsedCounter
	first, isGroup := len(d.parsed), false
	for _, member := range t.members {
		switch {
		case member.name == "name" && member.kind == avroText:
			part.name = d.take(d.integer())
		case member.name == "displayName" && member.kind == avroText:
			part.label = d.take(d.integer())
		case member.name == "value" && member.kind == avroInteger:
			part.start = d.at
			part.value = d.integer()
			part.end = d.at
		case member.kind == avroArray && isCounterList(member.avroType) && d.descend():
			isGroup = member.name == "counts"
			d.items(member.avroType, d.counterPart)
			d.depth--
		default:
			d.value(member.avroType, ignored)
		}
	}
	if isGroup {
		nameGroup(d.parsed[first:], part.name, part.label)
	} else if part.end > 0 && first == len(d.parsed) {
		d.parsed = append(d.parsed, part)
	}
}

func isCounterList(array *avroType) bool {
	item := array.members[0]
	return item.kind == avroRecord && len(item.members) > 0
}
