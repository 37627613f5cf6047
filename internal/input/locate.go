package input

import (
	"context"
	"errors"
	"io"

	"kozo/internal/split"
	"kozo/internal/store"
)

// ErrNoLines says that there is no line number to give.
var ErrNoLines = errors.New("not a range of lines in one file")

// Lines returns the numbers in its file, from 1, of a split's first and last lines. With a Delimiter, a line is what
// that ends. It fails with ErrNoLines if the split is not text, has no line or has several files. It reads the file
// from its beginning.
func Lines(ctx context.Context, resolver store.Resolver, s Settings, sp split.Split) (first, last int64, err error) {
	if !s.Format.hasLines() || len(sp.Pieces) == 0 {
		return 0, 0, ErrNoLines
	}
	whole := sp.Pieces[0]
	for _, piece := range sp.Pieces[1:] {
		if piece.URI != whole.URI || piece.Start != whole.Start+whole.Length {
			return 0, 0, ErrNoLines
		}
		whole.Length += piece.Length
	}
	before, err := linesBefore(ctx, resolver, s, whole)
	if err != nil {
		return 0, 0, err
	}
	own, err := countLines(ctx, resolver, s, whole)
	if err != nil {
		return 0, 0, err
	}
	if own == 0 {
		return 0, 0, ErrNoLines
	}
	return before + 1, before + own, nil
}

// LineOf returns the file and the line number of a split's nth record. Both count from 1. It fails with ErrNoLines
// if the split is not text or has no such record.
func LineOf(ctx context.Context, resolver store.Resolver, s Settings, sp split.Split, n int64) (uri string, line int64, err error) {
	if !s.Format.hasLines() {
		return "", 0, ErrNoLines
	}
	found := errors.New("found")
	r := NewReader(resolver, s, sp)
	var at *source
	var earlier int64
	err = r.eachPiece(ctx, func(s *source) error {
		at, earlier = s, r.count
		return s.eachLine(func(int64, []byte) error {
			if r.count == n {
				return found
			}
			return nil
		})
	})
	if err == nil {
		return "", 0, ErrNoLines
	}
	if !errors.Is(err, found) {
		return "", 0, err
	}
	before, err := linesBefore(ctx, resolver, s, at.Piece)
	return at.URI, before + at.skipped + n - earlier, err
}

func (f Format) hasLines() bool { return f == Text || f == NLine || f == KeyValue }

func linesBefore(ctx context.Context, resolver store.Resolver, s Settings, p split.Piece) (int64, error) {
	if p.Start == 0 {
		return 0, nil
	}
	p.Start, p.Length = 0, p.Start
	return countLines(ctx, resolver, s, p)
}

func countLines(ctx context.Context, resolver store.Resolver, s Settings, p split.Piece) (int64, error) {
	if s.Format != Text {
		s.Format, s.Delimiter = Text, ""
	}
	s.MaxLineLength = 0
	r := NewReader(resolver, s, split.Split{Pieces: []split.Piece{p}})
	err := r.Feed(ctx, io.Discard, true, "")
	return r.Records(), err
}
