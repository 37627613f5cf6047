package trial

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

const (
	// Sums of doubles in two orders differ by no more than this, relative to their size, or absolutely if they cancel.
	doubleNoise, cancelNoise = 1e-11, 1e-8
	// awk and printf's %g round to shortDigits, which costs a sum of a few such numbers up to shortNoise of them.
	shortDigits = 6
	shortNoise  = 2e-5
)

var numberPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-?\d+(\.\d+)*([eE][-+]?\d{1,3}\b)?`) })

// difference returns the lines of each output that the other lacks. The order of lines does not count, nor do the
// last digits of fractions, nor if loose the order of words in a line.
func difference(a, b *outcome, loose bool) (onlyA, onlyB []string) {
	form := func(line string) string { return line }
	if loose {
		form = sortWords
	}
	onlyA, onlyB = subtract(a.output, b.output, form), subtract(b.output, a.output, form)
	if len(onlyA) == 0 || len(onlyB) == 0 {
		return onlyA, onlyB
	}
	// Rounding on the way matters only where the two runs passed on different numbers.
	passedA, passedB := joined(a.sorted, "\t"), joined(b.sorted, "\t")
	same := func(line string) string { return line }
	rounded := largestRounded(slices.Concat(subtract(passedA, passedB, same), subtract(passedB, passedA, same)))
	return dropNear(parseLines(onlyA), parseLines(onlyB), rounded)
}

func sortWords(line string) string {
	words := strings.FieldsFunc(line, func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(",;|()[]{}", c) })
	slices.Sort(words)
	return strings.Join(words, " ")
}

// subtract removes from lines one of the same form for each of others.
func subtract(lines, others []string, form func(string) string) (rest []string) {
	counts := make(map[string]int, len(others))
	for _, line := range others {
		counts[form(line)]++
	}
	for _, line := range lines {
		key := form(line)
		if counts[key]--; counts[key] < 0 {
			rest = append(rest, line)
		}
	}
	return rest
}

// number is one as it was printed.
type number struct {
	text  string
	value float64
	// digits are the significant ones, and unit is the value of the last.
	digits  int
	unit    float64
	integer bool
}

// numeric is a line taken apart into its numbers and the shape of all else.
type numeric struct {
	line, shape string
	numbers     []number
}

func parseLine(line string) numeric {
	n := numeric{line: line}
	n.shape = numberPattern().ReplaceAllStringFunc(line, func(text string) string {
		value, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return text // such as an IP address
		}
		mantissa, exponent, _ := strings.Cut(strings.ToLower(text), "e")
		whole, fraction, _ := strings.Cut(mantissa, ".")
		power, _ := strconv.Atoi(exponent) // none is 0
		n.numbers = append(n.numbers, number{text, value, len(strings.TrimLeft(whole+fraction, "-0")), math.Pow10(power - len(fraction)), text == whole})
		return "\n"
	})
	return n
}

func parseLines(lines []string) []numeric {
	parsed := make([]numeric, len(lines))
	for i, line := range lines {
		parsed[i] = parseLine(line)
	}
	slices.SortFunc(parsed, compareLines)
	return parsed
}

func compareLines(a, b numeric) int {
	return cmp.Or(cmp.Compare(a.shape, b.shape), slices.CompareFunc(a.numbers, b.numbers, func(x, y number) int { return cmp.Compare(x.value, y.value) }))
}

// largestRounded is the size of the largest number that looks rounded to shortDigits, or 0.
func largestRounded(lines []string) (largest float64) {
	for _, line := range lines {
		if !strings.Contains(line, ".") {
			continue
		}
		for _, n := range parseLine(line).numbers {
			if !n.integer && n.digits == shortDigits {
				largest = max(largest, math.Abs(n.value))
			}
		}
	}
	return largest
}

// dropNear pairs off the lines of two sorted lists that differ only by rounding, and returns the rest.
func dropNear(a, b []numeric, rounded float64) (onlyA, onlyB []string) {
	near := func(x, y number) bool { return x.near(y, rounded) }
	for len(a) > 0 || len(b) > 0 {
		switch both := len(a) > 0 && len(b) > 0; {
		case both && a[0].shape == b[0].shape && slices.EqualFunc(a[0].numbers, b[0].numbers, near):
			a, b = a[1:], b[1:]
		case len(b) == 0 || both && compareLines(a[0], b[0]) < 0:
			onlyA, a = append(onlyA, a[0].line), a[1:]
		default:
			onlyB, b = append(onlyB, b[0].line), b[1:]
		}
	}
	return onlyA, onlyB
}

func (x number) near(y number, rounded float64) bool {
	// Two integers are exact, unless they may be fractions that were rounded to shortDigits.
	if x.integer && y.integer && (rounded == 0 || x.digits != shortDigits) {
		return x.text == y.text || x.value == 0 && y.value == 0
	}
	size := max(math.Abs(x.value), math.Abs(y.value))
	tolerance := doubleNoise*size + cancelNoise
	if x.digits > 1 && y.digits > 1 || x.unit < 0.1 && y.unit < 0.1 {
		tolerance += 1.5 * min(x.unit, y.unit) // a value near a half may round either way
	}
	if rounded > 0 {
		tolerance += shortNoise * (size + rounded)
	}
	return math.Abs(x.value-y.value) <= tolerance
}
