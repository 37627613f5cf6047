package javatext

import (
	"cmp"
	"strings"
	"unicode/utf8"
)

// Trim is Java's String.trim.
func Trim(s string) string { return strings.TrimFunc(s, isSpace) }

func isSpace(r rune) bool { return r <= ' ' }

// Repair returns text as it is after a trip through a Java string, with U+FFFD for each malformed sequence.
// Valid UTF-8 comes back as it is; anything else is built in scratch, if it fits.
func Repair(scratch, text []byte) []byte {
	if utf8.Valid(text) {
		return text
	}
	repaired := scratch[:0]
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if r == utf8.RuneError && size == 1 {
			size = malformedLength(text)
		}
		repaired, text = utf8.AppendRune(repaired, r), text[size:]
	}
	return repaired
}

// malformedLength counts the bytes that Java replaces as one: all that could still have begun a character.
// Java takes an encoded surrogate for a character until it has read the whole of it.
func malformedLength(text []byte) int {
	var head [utf8.UTFMax]byte
	available := copy(head[:], text)
	if head[0] == 0xED {
		head[0] = 0xEE
		if r, size := utf8.DecodeRune(head[:available]); r != utf8.RuneError {
			return size
		}
	}
	length := 1
	for length < available && !utf8.FullRune(head[:length+1]) {
		length++
	}
	return length
}

// Compare is the sign of Java's String.compareTo for valid UTF-8. Java compares UTF-16, in which the characters past
// U+FFFF come before U+E000.
func Compare[T string | []byte](a, b T) int {
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return cmp.Compare(utf16Rank(a[i]), utf16Rank(b[i]))
		}
	}
	return cmp.Compare(len(a), len(b))
}

func utf16Rank(b byte) int {
	if b == 0xEE || b == 0xEF {
		return int(b) + 0x100
	}
	return int(b)
}
