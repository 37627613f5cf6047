package keyspec

import (
	"math"
	"unicode/utf16"
	"unicode/utf8"

	"kozo/internal/javatext"
)

// Partitioner assigns keys to reducers. The zero value is HashPartitioner. It is safe for concurrent use.
type Partitioner struct {
	hash      hashKind
	spans     []span
	separator []byte
}

type hashKind int

const (
	textHash hashKind = iota
	keyFieldHash
	longHash
)

// NewPartitioner returns KeyFieldBasedPartitioner, and the words of options that have no meaning to it.
func NewPartitioner(options, separator string) (p Partitioner, ignored []string, err error) {
	spans, ignored, err := parse(options)
	return Partitioner{keyFieldHash, spans, []byte(separator)}, ignored, err
}

// LongPartitioner is HashPartitioner for keys that are LongWritables in Hadoop, and decimal numbers here.
func LongPartitioner() Partitioner { return Partitioner{hash: longHash} }

// Fields is the number of fields that a key needs for every -k option to find its start.
func (p *Partitioner) Fields() int { return fieldsNeeded(p.spans) }

// Partition returns the reducer of key, from 0 to reduces-1.
func (p *Partitioner) Partition(key []byte, reduces int) int {
	if reduces == 1 {
		return 0
	}
	var hash int32
	switch p.hash {
	case textHash:
		hash = hashBytes(1, key)
	case keyFieldHash:
		hash = p.hashFields(key)
	case longHash:
		n, isNumber := javatext.ParseLong(key)
		if hash = int32(n); !isNumber {
			hash = hashBytes(1, key)
		}
	}
	return int(uint32(hash&math.MaxInt32) % uint32(reduces))
}

// hashBytes continues Java's hash over signed bytes, four at a time to shorten the chain of multiplications.
func hashBytes(hash int32, b []byte) int32 {
	for ; len(b) >= 4; b = b[4:] {
		hash = 31*31*31*31*hash + 31*31*31*int32(int8(b[0])) + 31*31*int32(int8(b[1])) + 31*int32(int8(b[2])) + int32(int8(b[3]))
	}
	for _, c := range b {
		hash = 31*hash + int32(int8(c))
	}
	return hash
}

func (p *Partitioner) hashFields(key []byte) (hash int32) {
	var buffer [128]byte
	key = javatext.Repair(buffer[:0], key)
	if len(p.spans) == 0 {
		return hashString(key)
	}
	fields := cursor{key: key, separator: p.separator}
	for i := range p.spans {
		if start, end := fields.locate(&p.spans[i]); start >= 0 && end > start {
			hash = hashBytes(hash, key[start:end])
		}
	}
	return hash
}

// hashString is Java's String.hashCode.
func hashString(text []byte) (hash int32) {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if size == utf8.UTFMax {
			var high rune
			high, r = utf16.EncodeRune(r)
			hash = 31*hash + high
		}
		hash, text = 31*hash+r, text[size:]
	}
	return hash
}
