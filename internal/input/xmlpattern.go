package input

import (
	"bytes"
	"regexp"

	"kozo/internal/problem"
)

const (
	cdataOpen  = "CDATA["
	cdataClose = "]]>"
	// maxReach bounds the memory that maxrec and lookahead can claim.
	maxReach = 1 << 30
)

// patternMarks are regular expressions, sought outside CDATA sections and no further ahead than reach.
//
// A split may begin inside a section, which shows only when a bracket is met. Until then a mark is believed only if
// no bracket follows it within reach, so that, as in Hadoop, the records before the first section are passed over.
type patternMarks struct {
	begin, end *regexp.Regexp
	reach      int
	// oriented says that a bracket has been met, and sought that seekBegin has been called.
	oriented, sought bool
	// No bracket begins between the window's start and the offset bare.
	bare int64
}

func newPatternMarks(begin, end string, reach int) (marks, error) {
	if reach <= 0 || reach > maxReach {
		return nil, problem.New(problem.Failure, "stream.recordreader.maxrec and lookahead must lie between 1 and %d", maxReach)
	}
	m := &patternMarks{reach: reach}
	var err error
	if m.begin, err = compileMark(begin); err != nil {
		return nil, err
	}
	if m.end, err = compileMark(end); err != nil {
		return nil, err
	}
	return m, nil
}

func compileMark(mark string) (*regexp.Regexp, error) {
	const fix = "With slowmatch=true a mark is a regular expression, without look-around or back-references."
	pattern, err := regexp.Compile(mark)
	if err != nil {
		return nil, problem.New(problem.Failure, "XML mark %q: %w", mark, err).WithFix(fix)
	}
	if pattern.MatchString("") {
		return nil, problem.New(problem.Failure, "XML mark %q matches empty text", mark).WithFix(fix)
	}
	return pattern, nil
}

func (m *patternMarks) seekBegin(w *window) (bool, error) {
	first := !m.sought
	m.sought = true
	start, end, err := m.search(w, m.begin)
	if end == 0 && first {
		// Hadoop goes on from the end of this stretch, and does not count it towards the split.
		start = min(len(w.data), m.reach)
		w.end += int64(start)
	}
	w.consume(start)
	return end > 0, err
}

func (m *patternMarks) findEnd(w *window, _ int64) (int, error) {
	_, end, err := m.search(w, m.end)
	return end, err
}

// search returns the range of the next mark in the window, or an end of 0.
func (m *patternMarks) search(w *window, pattern *regexp.Regexp) (start, end int, err error) {
	if err := w.ensure(m.reach); err != nil {
		return 0, 0, err
	}
	text := w.data[:min(len(w.data), m.reach)]
	bracket := indexBracket(text, max(int(m.bare-w.pos), 0))
	m.bare = w.pos + int64(min(bracket, len(text)-len(cdataOpen)))
	inside := false
	var markStart, markEnd int
	for from := 0; ; bracket = indexBracket(text, from) {
		if markStart < from || from == 0 {
			markStart, markEnd = indexPattern(text, from, pattern)
		}
		if markStart < bracket && !inside && (m.oriented || bracket == len(text)) {
			return markStart, markEnd, nil
		}
		if bracket == len(text) {
			return 0, 0, nil
		}
		m.oriented, inside = true, text[bracket] == cdataOpen[0]
		if from = bracket + len(cdataClose); inside {
			from = bracket + len(cdataOpen)
		}
	}
}

// indexPattern returns the range of the first match from an index on. If there is none it starts at the end of text.
func indexPattern(text []byte, from int, pattern *regexp.Regexp) (start, end int) {
	if literal, _ := pattern.LiteralPrefix(); literal == pattern.String() {
		if i := bytes.Index(text[from:], []byte(literal)); i >= 0 {
			return from + i, from + i + len(literal)
		}
	} else if at := pattern.FindIndex(text[from:]); at != nil {
		return from + at[0], from + at[1]
	}
	return len(text), 0
}

// indexBracket returns the index of the first CDATA bracket from an index on, or else the length of text.
func indexBracket(text []byte, from int) int {
	for i := from; i < len(text); i++ {
		if c := text[i]; c == cdataOpen[0] && bytes.HasPrefix(text[i:], []byte(cdataOpen)) ||
			c == cdataClose[0] && bytes.HasPrefix(text[i:], []byte(cdataClose)) {
			return i
		}
	}
	return len(text)
}
