package split

import (
	"cmp"
	"context"
	"slices"

	"kozo/internal/codec"
	"kozo/internal/problem"
	"kozo/internal/store"
)

const (
	defaultBlockSize = 32 << 20
	// A file's last split may be this much larger than the others.
	slop = 1.1
	// A SequenceFile has a sync marker about this often, so smaller splits would be empty.
	syncInterval = 100 << 10
	maxSplits    = 2_000_000
)

// Plan finds the files that the inputs name and divides them. The splits come in the order of map numbers: the
// largest first, and equal ones in input order.
func Plan(ctx context.Context, resolver store.Resolver, inputs []string, s Settings) ([]Split, error) {
	files, err := list(ctx, resolver, inputs, s)
	if err != nil {
		return nil, err
	}
	if err := fingerprintAll(ctx, files); err != nil {
		return nil, err
	}
	var p plan
	switch s.Format {
	case NLine:
		err = p.cutByLines(ctx, files, cmp.Or(s.LinesPerMap, 1))
	case Combine:
		err = p.combine(files, s.MaxSize)
	default:
		err = p.cutBySize(files, s)
	}
	if err != nil {
		return nil, err
	}
	slices.SortFunc(p, func(a, b Split) int {
		return cmp.Or(cmp.Compare(b.Length(), a.Length()), cmp.Compare(a.Rank, b.Rank))
	})
	return p, nil
}

// file is one input file as the job found it.
type file struct {
	store.Match
	uri         string
	fingerprint Fingerprint
}

func (f *file) piece(start, length int64) Piece {
	return Piece{URI: f.uri, Start: start, Length: length, FileSize: f.Info.Size, ModTime: f.Info.ModTime, Fingerprint: f.fingerprint}
}

// splittable says whether text can be read from the middle of the file.
func (f *file) splittable() bool {
	c := codec.ForFile(f.uri)
	return c == nil || c.Splittable
}

// plan is the splits so far, in input order.
type plan []Split

func (p *plan) add(pieces ...Piece) error {
	if len(*p) == maxSplits {
		return tooManySplits()
	}
	*p = append(*p, Split{Pieces: pieces, Rank: len(*p)})
	return nil
}

func tooManySplits() error {
	return problem.New(problem.Launch, "the input makes more than %d splits", maxSplits).
		WithFix("Give each map more to do: lower mapreduce.job.maps, or raise the split size or the lines per map.")
}

func (p *plan) cutBySize(files []file, s Settings) error {
	var total int64
	for i := range files {
		total += files[i].Info.Size
	}
	goal := total / int64(max(s.Maps, 1))
	least := max(s.MinSize, 1)
	if s.Format == Sequence {
		least = max(least, syncInterval)
	}
	for i := range files {
		f := &files[i]
		size := max(least, min(goal, cmp.Or(f.Info.BlockSize, s.BlockSize, defaultBlockSize)))
		var start int64
		for float64(f.Info.Size-start)/float64(size) > slop && (s.Format == Sequence || f.splittable()) {
			if err := p.add(f.piece(start, size)); err != nil {
				return err
			}
			start += size
		}
		if err := p.add(f.piece(start, f.Info.Size-start)); err != nil {
			return err
		}
	}
	return nil
}
