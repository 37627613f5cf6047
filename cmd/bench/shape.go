package main

import (
	"math"
	"math/rand/v2"
	"strconv"
	"unicode/utf8"
)

// A shape is a kind of input line.
type shape struct {
	name   string
	append func(g *generator, line []byte) []byte
}

var (
	randomKeys  = shape{"random", (*generator).randomKey}
	orderedKeys = shape{"ordered", (*generator).orderedKey}
	urlKeys     = shape{"urls", (*generator).urlKey}
	wordOnes    = shape{"words", (*generator).wordOne}
	wordScores  = shape{"scores", (*generator).wordScore}
	prose       = shape{"prose", (*generator).sentence}
	accessLog   = shape{"log", (*generator).visit}

	variedLog    = shape{"varied", (*generator).variedVisit}
	keyedLog     = shape{"keyed", (*generator).keyedVisit}
	crlfLines    = shape{"crlf", (*generator).crlfLine}
	emptyValues  = shape{"empty", (*generator).emptyValue}
	largeValues  = shape{"large", (*generator).largeValue}
	oneKey       = shape{"onekey", (*generator).sameKey}
	distinctOnes = shape{"distinct", (*generator).distinctOne}
	reversedKeys = shape{"reversed", (*generator).reversedKey}
	longPrefix   = shape{"prefix", (*generator).prefixedKey}
	kanjiKeys    = shape{"kanji", (*generator).kanjiKey}
	typedOnes    = shape{"typed", (*generator).typedOne}
	xmlPages     = shape{"xml", (*generator).xmlPage}
)

const (
	// alphabet has 64 characters in byte order, none of which a peer would quote.
	alphabet   = "-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz"
	lineSize   = 100 // of the shapes whose lines are all alike
	vocabulary = 400_000
	pages      = 20_000
	cookies    = 500_000
)

// A generator makes the lines of one input.
type generator struct {
	*rand.Rand
	seed    uint64
	step    uint64 // the room for each of the ordered keys
	ordered uint64
}

func newGenerator(seed uint64, size int64) *generator {
	return &generator{Rand: rand.New(rand.NewPCG(seed, 0)), seed: seed, step: 1 << 60 / uint64(size/lineSize+1)}
}

func (g *generator) randomKey(line []byte) []byte {
	return g.value(appendDigits(line, g.Uint64()), 10)
}

func (g *generator) orderedKey(line []byte) []byte {
	line = appendDigits(line, g.ordered+g.Uint64N(g.step))
	g.ordered += g.step
	return g.value(line, 10)
}

func (g *generator) reversedKey(line []byte) []byte {
	g.ordered += g.step
	return g.value(appendDigits(line, 1<<60-g.ordered+g.Uint64N(g.step)), 10)
}

func (g *generator) crlfLine(line []byte) []byte {
	line = g.randomKey(line)
	return append(line[:len(line)-2], "\r\n"...)
}

func (g *generator) emptyValue(line []byte) []byte { return append(g.noise(line, 10), "\t\n"...) }

func (g *generator) distinctOne(line []byte) []byte { return append(g.noise(line, 10), "\t1\n"...) }

func (g *generator) largeValue(line []byte) []byte {
	return append(g.noise(append(g.noise(line, 10), '\t'), mB-12), '\n')
}

func (g *generator) sameKey(line []byte) []byte { return g.value(appendDigits(line, g.seed), 10) }

func (g *generator) prefixedKey(line []byte) []byte {
	for i := range uint64(20) {
		line = appendDigits(line, scramble(g.seed, i))
	}
	return g.randomKey(line)
}

func (g *generator) kanjiKey(line []byte) []byte {
	for range 5 {
		line = utf8.AppendRune(line, '一'+rune(g.zipf(2000)))
	}
	line = append(line, '\t')
	for range 28 {
		line = utf8.AppendRune(line, 'ぁ'+rune(g.IntN(83)))
	}
	return append(line, '\n')
}

func (g *generator) typedOne(line []byte) []byte { return g.wordOne(append(line, "LongValueSum:"...)) }

func (g *generator) xmlPage(line []byte) []byte {
	line = g.randomKey(append(line, "<page>"...))
	return append(line[:len(line)-1], "</page>\n"...)
}

func (g *generator) urlKey(line []byte) []byte {
	start := len(line)
	line = append(line, "https://www.example.com/catalog/"...)
	line = append(g.word(line, g.zipf(pages)), '/')
	line = appendDigits(line, g.Uint64())
	return g.value(line, len(line)-start)
}

func (g *generator) wordOne(line []byte) []byte {
	return append(g.word(line, g.zipf(vocabulary)), "\t1\n"...)
}

func (g *generator) wordScore(line []byte) []byte {
	line = append(g.word(line, g.zipf(vocabulary)), '\t')
	line = append(strconv.AppendInt(line, g.Int64N(100_000), 10), '.')
	line = append(appendPadded(line, g.IntN(100)), '\t')
	return append(g.noise(line, 50), '\n')
}

func (g *generator) sentence(line []byte) []byte {
	for range 5 + g.IntN(10) {
		line = append(g.word(line, g.zipf(vocabulary)), ' ')
	}
	return append(line[:len(line)-1], '\n')
}

func (g *generator) visit(line []byte) []byte { return g.visitWith(line, 128) }

func (g *generator) variedVisit(line []byte) []byte { return g.visitWith(line, 100+g.zipf(900)) }

func (g *generator) keyedVisit(line []byte) []byte {
	return g.variedVisit(append(g.word(line, g.zipf(pages)), '\t'))
}

// visitWith appends a line of Apache's combined log format, with a cookie at its end.
func (g *generator) visitWith(line []byte, browser uint64) []byte {
	visitor := scramble(g.seed, g.Uint64N(cookies))
	line = append(line, "10"...)
	for shift := 0; shift < 24; shift += 8 {
		line = strconv.AppendUint(append(line, '.'), visitor>>shift&255, 10)
	}
	line = appendPadded(append(line, " - - [14/Mar/2024:"...), g.IntN(24))
	line = appendPadded(append(line, ':'), g.IntN(60))
	line = appendPadded(append(line, ':'), g.IntN(60))
	line = g.word(append(line, ` +0000] "GET /catalog/`...), g.zipf(pages))
	line = strconv.AppendInt(append(line, `.html HTTP/1.1" 200 `...), g.Int64N(50_000), 10)
	line = g.word(append(line, ` "https://www.example.com/catalog/`...), g.zipf(pages))
	line = strconv.AppendUint(append(line, `.html" "Mozilla/5.0 (X11; Linux x86_64; rv:`...), browser, 10)
	line = strconv.AppendUint(append(line, `.0) Gecko/20100101 Firefox/`...), browser, 10)
	line = append(line, `.0" id=`...)
	return append(appendDigits(line, visitor), '\n')
}

// zipf draws a rank below n, with a chance inverse to the rank.
func (g *generator) zipf(n float64) uint64 {
	return uint64(math.Exp(g.Float64()*math.Log(n+1))) - 1
}

// word appends the word of a rank: 3 to 12 letters, and as in a language the common ones are shorter.
func (g *generator) word(line []byte, rank uint64) []byte {
	bits := scramble(g.seed, rank)
	letters := 3 + bits%6
	if rank >= 1000 {
		letters += 2 + bits/6%3
	}
	for range letters {
		bits /= 26
		line = append(line, 'a'+byte(bits%26))
	}
	return line
}

// value ends a line that has a key of the given length, so that the line has lineSize bytes.
func (g *generator) value(line []byte, keyLength int) []byte {
	return append(g.noise(append(line, '\t'), lineSize-keyLength-2), '\n')
}

func (g *generator) noise(line []byte, n int) []byte {
	end := len(line) + n
	for len(line) < end {
		line = appendDigits(line, g.Uint64())
	}
	return line[:end]
}

// appendDigits appends the low 60 bits of n as ten characters that sort as those bits do.
func appendDigits(line []byte, n uint64) []byte {
	var digits [10]byte
	for i := range digits {
		digits[i] = alphabet[n>>(54-6*i)&63]
	}
	return append(line, digits[:]...)
}

func appendPadded(line []byte, n int) []byte { return append(line, '0'+byte(n/10), '0'+byte(n%10)) }

// scramble is the SplitMix64 finaliser of a seed and a number.
func scramble(seed, n uint64) uint64 {
	n = (n + seed<<32 + 1) * 0x9e3779b97f4a7c15
	n = (n ^ n>>30) * 0xbf58476d1ce4e5b9
	n = (n ^ n>>27) * 0x94d049bb133111eb
	return n ^ n>>31
}
