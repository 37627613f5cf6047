package history

import (
	"bytes"
	"strings"

	"kozo/internal/counter"
)

// bundleMarker starts each member of a Rumen bundle.
const bundleMarker = "\f!!FILE="

// textDecoder reads the format of Hadoop 1 and before: a type, KEY="value" pairs, and " .". A value can span lines.
// Hadoop 0.18 has neither the dot nor escapes.
type textDecoder struct {
	cursor
	unescaped bool
	shapes    shapes
	parsed    []parsedCounter
}

func (d *textDecoder) decode(b []byte, last bool, rec *record) (int, error) {
	d.cursor = cursor{b: b}
	if d.skipSpace(); d.at > 0 {
		return d.at, nil
	}
	if b[0] == bundleMarker[0] {
		return bundleMember(b, last, rec)
	}
	if string(d.word()) == "Meta" {
		d.unescaped = false
	}
	for d.accept(' ') && isWordChar(d.peek()) {
		f := fieldNamed(d.word())
		d.expect('=')
		d.expect('"')
		d.value(f, rec)
	}
	if d.unescaped {
		d.accept('\r')
		d.expect('\n')
	} else {
		d.expect('.')
	}
	return d.at, d.err
}

func isWordChar(char byte) bool {
	return char|0x20 >= 'a' && char|0x20 <= 'z' || char-'0' <= 9 || char == '_'
}

func (d *textDecoder) word() []byte {
	start := d.at
	for isWordChar(d.peek()) {
		d.at++
	}
	return d.b[start:d.at]
}

func (d *textDecoder) value(f field, rec *record) {
	var text []byte
	switch {
	case d.unescaped:
		if text = d.bareValue(); f.isCounters() {
			*rec.counters(f) = d.shapes.collect(labelledCounters(text))
		}
	case f.isCounters():
		d.counters(rec.counters(f))
	default:
		var escaped bool
		if text, escaped = d.quoted(); escaped {
			text = unescape(text)
		}
	}
	number, _ := decimal(text)
	rec.setNumber(f, number)
	rec.setText(f, text)
}

// bareValue reads a value in which nothing is escaped. It ends at a quote that the line's end or a key follows.
func (d *textDecoder) bareValue() []byte {
	for start := d.at; ; {
		quote := bytes.IndexByte(d.b[d.at:], '"')
		if quote < 0 {
			d.fail(errShort)
			return nil
		}
		end := d.at + quote
		d.at = end + 1
		d.accept(' ')
		key := d.word()
		atLineEnd := d.peek() == '\n' || d.peek() == '\r'
		if len(key) == 0 && atLineEnd || len(key) > 0 && d.b[end+1] == ' ' && d.accept('=') && d.peek() == '"' {
			d.at = end + 1
			return d.b[start:end]
		}
	}
}

func unescape(raw []byte) []byte {
	text := make([]byte, 0, len(raw))
	for i := 0; i < len(raw); i++ {
		if raw[i] == '\\' && i+1 < len(raw) {
			i++
		}
		text = append(text, raw[i])
	}
	return text
}

// counters reads {(group)(label)[(name)(label)(value)]...}... and the closing quote.
func (d *textDecoder) counters(into *Counters) {
	if d.matchCounters(&d.shapes, into) {
		return
	}
	start := d.at
	d.parsed = d.parsed[:0]
	for d.accept('{') {
		group, groupLabel := d.counterWord(), d.counterWord()
		for d.accept('[') {
			count := parsedCounter{group: group, groupLabel: groupLabel, name: d.counterWord(), label: d.counterWord()}
			count.start = d.at + 1
			count.value, _ = decimal(d.counterWord())
			count.end = d.at - 1
			d.parsed = append(d.parsed, count)
			d.expect(']')
		}
		d.expect('}')
	}
	if d.expect('"'); d.err == nil {
		*into = d.shapes.learn(d.b[:d.at], start, d.parsed)
	}
}

// counterWord reads text in parentheses. It was escaped for the counters, and then again for the record.
func (d *textDecoder) counterWord() []byte {
	d.expect('(')
	var word []byte
	for literal := false; d.at < len(d.b) && d.peek() != '"'; {
		d.accept('\\')
		char := d.peek()
		d.at = min(d.at+1, len(d.b))
		switch {
		case literal || char != '\\' && char != ')':
			word, literal = append(word, char), false
		case char == ')':
			return word
		default:
			literal = true
		}
	}
	d.damaged("a counter is not closed")
	return nil
}

// labelledCounters reads 0.18's "Group label.Counter label:value,...", and gives the built-in counters their names.
func labelledCounters(text []byte) []parsedCounter {
	var parsed []parsedCounter
	for item := range bytes.SplitSeq(text, []byte(",")) {
		colon := bytes.LastIndexByte(item, ':')
		value, n := decimal(item[colon+1:])
		groupLabel, label, ok := bytes.Cut(item[:max(colon, 0)], []byte("."))
		if ok && n > 0 {
			key := keyForLabels(string(groupLabel), string(label))
			parsed = append(parsed, parsedCounter{
				group: []byte(key.Group), groupLabel: groupLabel, name: []byte(key.Name), label: label, value: value,
			})
		}
	}
	return parsed
}

func keyForLabels(group, label string) counter.Key {
	name := strings.ReplaceAll(strings.ReplaceAll(strings.ToUpper(label), " ", "_"), "-", "_")
	switch group {
	case "Map-Reduce Framework":
		return counter.Key{Group: counter.MapInputRecords.Group, Name: name}
	case "File Systems":
		return counter.Key{Group: FileSystemGroup, Name: strings.Replace(name, "LOCAL_", "FILE_", 1)}
	case "Job Counters ":
		words := strings.NewReplacer("LAUNCHED", "TOTAL_LAUNCHED", "FAILED", "NUM_FAILED", "_TASKS", "S")
		return counter.Key{Group: counter.LaunchedMaps.Group, Name: words.Replace(name)}
	}
	return counter.Key{Group: group, Name: label}
}

// bundleMember reads a member's first line. A configuration is one record, which runs up to the next member.
func bundleMember(b []byte, last bool, rec *record) (int, error) {
	line, rest, ok := bytes.Cut(b, []byte("\n"))
	if !ok {
		return 0, errShort
	}
	if !bytes.Contains(line, []byte(settingsSuffix+"!!")) {
		return len(line) + 1, nil
	}
	xml, _, ok := bytes.Cut(rest, []byte(bundleMarker))
	if !ok && !last {
		return 0, errShort
	}
	rec.setText(settingsName, line)
	rec.setText(settingsText, xml)
	return len(line) + 1 + len(xml), nil
}
