package sorter

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"kozo/internal/record"
	"kozo/internal/shuffle"
)

// batchSize is how many records go through each step together. A loop that does one small thing to many records
// lets the processor wait for their cache misses at the same time.
const batchSize = 128

// item is a record on its way into the buffer.
type item struct {
	// line is key, tab, value and line feed.
	line      []byte
	keyLength int
	sortKey   []byte
	hash      uint64
}

// Add implements record.Sink.
func (b *Buffer) Add(key, value []byte) error {
	b.rewritten = b.rewritten[:0]
	return b.addBatch([]item{{line: b.rewrite(key, value), keyLength: len(key)}})
}

// AddLines implements record.Sink.
func (b *Buffer) AddLines(lines []byte, fields record.Fields) error {
	cut := b.cutBySearch
	if sample := lines[:min(len(lines), 1024)]; fields.Separator == "\t" && bytes.Count(sample, []byte{'\n'})*shortLine > len(sample) {
		cut = b.cutByWords
	}
	for len(lines) > 0 {
		b.rewritten = b.rewritten[:0]
		items, rest := cut(b.batch[:0], lines, fields)
		if err := b.addBatch(items); err != nil {
			return err
		}
		lines = rest
	}
	return nil
}

// shortLine is the mean length below which scanning by words beats a search for each line.
const shortLine = 32

// cutBySearch fills items, up to its capacity, from the start of lines.
func (b *Buffer) cutBySearch(items []item, lines []byte, fields record.Fields) (filled []item, rest []byte) {
	tabbed := fields.Separator == "\t"
	for len(lines) > 0 && len(items) < cap(items) {
		line := lines[:bytes.IndexByte(lines, '\n')+1]
		lines = lines[len(line):]
		items = items[:len(items)+1]
		it := &items[len(items)-1]
		if tabbed && fields.Keys <= 1 {
			if it.line, it.keyLength = line, bytes.IndexByte(line, '\t'); it.keyLength >= 0 {
				continue
			}
		}
		key, value, found := fields.Cut(line[:len(line)-1])
		if !found {
			b.result.Unseparated++
		}
		if !found || !tabbed {
			line = b.rewrite(key, value)
		}
		it.line, it.keyLength = line, len(key)
	}
	return items, lines
}

// cutByWords is cutBySearch for tab-separated lines. It finds the tabs and line feeds of 64 bytes at a time.
func (b *Buffer) cutByWords(items []item, lines []byte, fields record.Fields) (filled []item, rest []byte) {
	start, tabs, keyEnd := 0, 0, 0
	for at := 0; at+64 <= len(lines); at += 64 {
		for marks := controls((*[64]byte)(lines[at:])); marks != 0; marks &= marks - 1 {
			switch mark := at + bits.TrailingZeros64(marks); lines[mark] {
			case '\t':
				if tabs++; tabs == fields.Keys {
					keyEnd = mark
				}
			case '\n':
				items = items[:len(items)+1]
				if it := &items[len(items)-1]; tabs >= fields.Keys {
					it.line, it.keyLength = lines[start:mark+1], keyEnd-start
				} else {
					b.result.Unseparated++
					it.line, it.keyLength = b.rewrite(lines[start:mark], nil), mark-start
				}
				if start, tabs = mark+1, 0; len(items) == cap(items) {
					return items, lines[start:]
				}
			}
		}
	}
	return b.cutBySearch(items, lines[start:], fields)
}

// controls has a bit for each byte of block that is a line feed or lower.
func controls(block *[64]byte) (marks uint64) {
	const (
		ones = 0x0101010101010101
		low7 = 0x7f * ones
		// The product gathers the eight top bits into the top byte.
		gather = 0x0002040810204081
	)
	for i := 0; i <= 64-8; i += 8 {
		word := binary.LittleEndian.Uint64(block[i:])
		marks = marks>>8 | ^(word&low7+(0x7f-'\n')*ones|word|low7)*gather&(0xff<<56)
	}
	return marks
}

// rewrite makes the line of a record that does not come as key, tab, value.
func (b *Buffer) rewrite(key, value []byte) []byte {
	from := len(b.rewritten)
	b.rewritten = shuffle.AppendLine(b.rewritten, key, value)
	return b.rewritten[from:]
}
