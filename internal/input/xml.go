package input

import (
	"bytes"
	"cmp"

	"kozo/internal/problem"
)

// marks finds the marks around XML records.
type marks interface {
	// seekBegin consumes all before the next begin mark. It may give up at the piece's end.
	seekBegin(w *window) (found bool, err error)
	// findEnd returns the length of the record at the start of the window, or 0 if it does not end. It gives up with a
	// length over limit once the record is known to be that long.
	findEnd(w *window, limit int64) (int, error)
}

// Check reports settings with which no split could be read.
func (s Settings) Check() error {
	if s.Format != XML {
		return nil
	}
	_, err := s.XML.marks()
	return err
}

func (x XMLSettings) marks() (marks, error) {
	if x.Begin == "" || x.End == "" {
		missing := "end"
		if x.Begin == "" {
			missing = "begin"
		}
		return nil, problem.New(problem.Failure, "missing required property: stream.recordreader.%s", missing).
			WithFix("Give both marks, as in -inputreader 'StreamXmlRecordReader,begin=<page>,end=</page>'.")
	}
	if !x.SlowMatch {
		return plainMarks{[]byte(x.Begin), []byte(x.End)}, nil
	}
	maxRec := cmp.Or(x.MaxRec, 50_000)
	return newPatternMarks(x.Begin, x.End, max(maxRec, cmp.Or(x.LookAhead, 2*maxRec)))
}

// eachElement visits the records that begin inside the piece. Like Hadoop, it never decompresses, and it drops a
// last record that has no end mark.
func (s *source) eachElement(visit func(key, value []byte) error) error {
	m, err := s.reader.settings.XML.marks()
	if err != nil {
		return err
	}
	limit := s.reader.settings.MaxRecord
	return s.slide(nil, func(w *window) error {
		// Hadoop seeks the first mark twice, which matters when a search gives up after a fixed distance.
		if _, err := m.seekBegin(w); err != nil {
			return err
		}
		for w.pos < w.end {
			if found, err := m.seekBegin(w); !found || w.pos >= w.end {
				return err
			}
			n, err := m.findEnd(w, limit)
			if n == 0 {
				return err
			}
			if int64(n) > limit {
				return s.tooLong(w.pos)
			}
			s.reader.count++
			if err := visit(w.data[:n], nil); err != nil {
				return err
			}
			w.consume(n)
		}
		return nil
	})
}

// plainMarks are literal text.
type plainMarks struct{ begin, end []byte }

func (m plainMarks) seekBegin(w *window) (bool, error) {
	for {
		at, found := indexMark(w.data, m.begin)
		if w.consume(at); found || w.eof || w.pos >= w.end {
			return found, nil
		}
		if err := w.fill(); err != nil {
			return false, err
		}
	}
}

func (m plainMarks) findEnd(w *window, limit int64) (int, error) {
	for from := 0; ; {
		at, found := indexMark(w.data[from:], m.end)
		from += at
		switch {
		case found, int64(from) > limit:
			return from + len(m.end), nil
		case w.eof:
			return 0, nil
		}
		if err := w.fill(); err != nil {
			return 0, err
		}
	}
}

// indexMark returns the index of mark in text, or else the index at which to resume with more text. Like Hadoop's
// search it never backs up, not even to the byte that spoils a match: it does not find <p> in <<p>.
func indexMark(text, mark []byte) (at int, found bool) {
	for {
		i := bytes.IndexByte(text[at:], mark[0])
		if i < 0 {
			return len(text), false
		}
		at += i
		n := 1
		for n < len(mark) && at+n < len(text) && text[at+n] == mark[n] {
			n++
		}
		if n == len(mark) || at+n == len(text) {
			return at, n == len(mark)
		}
		at += n + 1
	}
}
