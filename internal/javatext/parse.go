// Package javatext reads and prints text as Java's library does, where that shows in a job's results.
package javatext

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ParseDouble is Java's Double.parseDouble.
func ParseDouble(text []byte) (float64, bool) {
	text = bytes.TrimFunc(text, isSpace)
	unsigned := text
	if len(text) > 0 && (text[0] == '+' || text[0] == '-') {
		unsigned = text[1:]
	}
	switch {
	case string(unsigned) == "NaN":
		return math.NaN(), true
	case string(unsigned) == "Infinity":
	case len(unsigned) == 0 || unsigned[0] > '9' || bytes.IndexByte(text, '_') >= 0:
		return 0, false
	case strings.IndexByte("dDfF", text[len(text)-1]) >= 0:
		text = text[:len(text)-1]
	}
	f, err := strconv.ParseFloat(string(text), 64)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}

// ParseLong is Java's Long.parseLong: a sign and the decimal digits of any script, with no spaces.
func ParseLong(text []byte) (int64, bool) {
	if n, err := strconv.ParseInt(string(text), 10, 64); err == nil {
		return n, true
	}
	n, err := strconv.ParseInt(string(bytes.Map(asciiDigit, text)), 10, 64)
	return n, err == nil
}

func asciiDigit(r rune) rune {
	if r >= utf8.RuneSelf {
		for _, digits := range unicode.Nd.R16 {
			if rune(digits.Lo) <= r && r <= rune(digits.Hi) {
				return '0' + (r-rune(digits.Lo))%10
			}
		}
	}
	return r
}
