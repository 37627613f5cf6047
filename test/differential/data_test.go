package differential

import (
	"fmt"
	"strings"
)

// oneOf picks among choices; repeat one to make it likelier.
func oneOf[T any](j *job, choices ...T) T { return choices[j.IntN(len(choices))] }

func (j *job) chance(percent int) bool { return j.IntN(100) < percent }

// fill makes the input: a few files of the lines that next returns.
func (j *job) fill(next func() string) {
	for range oneOf(j, 1, 1, 1, 2, 3) {
		var text strings.Builder
		if j.chance(10) {
			text.WriteString("\ufeff")
		}
		endings := oneOf(j, []string{"\n"}, []string{"\n"}, []string{"\r\n"}, []string{"\n", "\r\n", "\r"})
		lines := oneOf(j, 0, 1, 5, 40, 40, 300, 300, 300, 2000)
		for i := range lines {
			text.WriteString(next())
			if i < lines-1 || j.chance(75) {
				text.WriteString(oneOf(j, endings...))
			}
		}
		if lines == 0 {
			text.Reset()
		}
		j.files = append(j.files, text.String())
	}
}

// word is short, so that keys repeat and are each other's prefixes.
func (j *job) word() string {
	var word string
	for range oneOf(j, 1, 1, 2, 3) {
		word += oneOf(j, "a", "b", "B", "z", "0", "7", "_", "é", "日本", "😀", "https://example.com/a/long/prefix/")
	}
	return word
}

// awkwardField may be empty, long, or not text at all.
func (j *job) awkwardField() string {
	switch n := j.IntN(1000); {
	case n < 2:
		return strings.Repeat(j.word(), 9000)[:j.IntN(9000)]
	case n < 300:
		return oneOf(j, "", "", " ", "\x00", "a\x00", "\x01", "\x7f", "\xff", "\xc3", "\x80\x80", "\ufeff", `\t`, ":", `"`, "\t")
	}
	return j.word()
}

// number avoids what Hadoop's -n does not order totally: negative zero, nothing, text, and one number both
// with and without leading zeros (to Hadoop 01 is less than 1, yet each equals 1.0).
func (j *job) number() string {
	n := 1 + j.IntN(oneOf(j, 3, 30, 100_000))
	magnitude := fmt.Sprint(n)
	if n%3 == 0 {
		magnitude = "00" + magnitude
	}
	if j.chance(5) {
		magnitude += "000000000000000000000" + fmt.Sprint(j.IntN(3))
	}
	if j.chance(10) {
		return oneOf(j, "0", "0.5", ".25", "-0.5", "0.05")
	}
	return oneOf(j, "", "", "-") + magnitude + oneOf(j, "", "", "", ".0", ".5", ".50", ".05", ".125")
}

// awkwardLine has any number of fields.
func (j *job) awkwardLine(separator string) string {
	fields := make([]string, j.IntN(6))
	for i := range fields {
		fields[i] = j.awkwardField()
	}
	return strings.Join(fields, separator)
}

// aggregateLine is a request to one of the aggregators. Its fractions are exact, so the order of a sum is immaterial.
func (j *job) aggregateLine() string {
	kind := oneOf(j, "LongValueSum", "LongValueMax", "LongValueMin", "DoubleValueSum",
		"StringValueMax", "StringValueMin", "UniqValueCount", "ValueHistogram")
	value := j.word()
	switch {
	case strings.HasPrefix(kind, "Long"):
		value = fmt.Sprint(j.Int64N(2e12) - 1e12)
	case strings.HasPrefix(kind, "Double"):
		value = fmt.Sprint(float64(j.IntN(1<<20)-1<<19) / oneOf(j, 1.0, 8, 4096, 1.0/64))
	}
	return kind + ":" + kind[:1] + oneOf(j, "a", "b", "a:b", "é", "") + "\t" + value
}
