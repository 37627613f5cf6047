// Package input turns a split into records, by the rules of Hadoop's mapred input formats.
//
// A split's ends fall anywhere, so neighbours must agree on who reads the line that an end cuts. Each reader but a
// file's first drops everything up to the first line ending that it meets, and each reads on past its own end to
// finish the line that follows the last ending inside it:
//
//	file, with $ for LF   aaa$bbb$ccc$ddd$
//	split of each byte    0000000011111111
//	reader of each byte   0000000000001111
package input

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"sync/atomic"

	"kozo/internal/seqfile"
	"kozo/internal/split"
	"kozo/internal/store"
)

const defaultMaxRecord = 256 << 20

// Splicer is a writer that can take bytes straight from a file, without their passing through this process.
type Splicer interface {
	Splice(f *os.File, offset, length int64) error
}

// Reader reads one split, once, through Each or Feed. Their records count for nothing until Verify has passed.
type Reader struct {
	resolver  store.Resolver
	settings  Settings
	split     split.Split
	chunkSize int

	// count is the reading goroutine's own, and records is the copy that it publishes.
	count              int64
	records, bytesRead atomic.Int64
	warning            atomic.Pointer[string]
}

// NewReader opens nothing, and the reader needs no closing.
func NewReader(resolver store.Resolver, s Settings, sp split.Split) *Reader {
	s.MaxRecord = cmp.Or(s.MaxRecord, defaultMaxRecord)
	if s.Format != Text {
		s.Delimiter = ""
	}
	return &Reader{resolver: resolver, settings: s, split: sp, chunkSize: chunkSize}
}

// Records is the number of records so far. It lags by up to a chunk while reading goes on, and any goroutine may ask.
func (r *Reader) Records() int64 { return r.records.Load() }

// BytesRead rises from 0 to the split's Length as the stored bytes are read. Any goroutine may ask.
func (r *Reader) BytesRead() int64 { return r.bytesRead.Load() }

func (r *Reader) publish() { r.records.Store(r.count) }

// Each calls visit for every record, until that returns an error. The slices are valid only during the call.
// A key that is an offset is given as decimal text.
func (r *Reader) Each(ctx context.Context, visit func(key, value []byte) error) error {
	return r.eachPiece(ctx, func(s *source) error {
		switch r.settings.Format {
		case Text, NLine:
			return s.eachLine(withOffsets(visit))
		case KeyValue:
			return s.eachLine(withKeys(r.settings.KeySeparator, visit))
		case XML:
			return s.eachElement(visit)
		case Sequence:
			return s.eachPair(seqfile.Raw, visit)
		case SequenceText:
			return s.eachPair(seqfile.AsText, visit)
		default:
			return s.eachPair(seqfile.Serialised, visit)
		}
	})
}

// Feed writes a mapper's stdin, as WriteRecords would. If w is a Splicer, local text that needs no rewriting is spliced.
func (r *Reader) Feed(ctx context.Context, w io.Writer, omitKey bool, separator string) error {
	if s := r.settings; omitKey && (s.Format == Text || s.Format == NLine) && s.Delimiter == "" && s.MaxLineLength == 0 {
		return r.eachPiece(ctx, func(s *source) error { return s.streamLines(w) })
	}
	out := batch{w: w, omitKey: omitKey, separator: separator}
	return out.writeAll(r.chunkSize, func(add func(key, value []byte) error) error { return r.Each(ctx, add) })
}

// Verify fails with split.ErrChanged if the split's files are no longer as planned. Spliced bytes stay shared with
// the file until they are read from the pipe, so call it once the mapper has ended.
func (r *Reader) Verify(ctx context.Context) error { return r.split.Verify(ctx, r.resolver) }

func (r *Reader) eachPiece(ctx context.Context, read func(*source) error) error {
	defer r.publish()
	var before int64
	for _, piece := range r.split.Pieces {
		if err := r.readPiece(&source{Piece: piece, ctx: ctx, reader: r, before: before}, read); err != nil {
			return err
		}
		before += piece.Length
		r.bytesRead.Store(before)
	}
	return nil
}

func (r *Reader) readPiece(s *source, read func(*source) error) error {
	loc, err := r.resolver.Resolve(s.ctx, s.URI)
	if err != nil {
		return err
	}
	if s.file, err = s.Open(s.ctx, loc); err != nil {
		return err
	}
	defer s.file.Close()
	err = read(s)
	// A file that changes under its reader looks truncated or corrupt, but the change is the cause.
	if errors.As(err, new(*readError)) || errors.As(err, new(spliceError)) {
		if changed := s.Verify(s.ctx, loc); errors.Is(changed, split.ErrChanged) {
			return changed
		}
	}
	return err
}
