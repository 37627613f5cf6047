package split

import (
	"cmp"
	"slices"
)

// combine packs pieces, in order, into splits of at least maxSize bytes, or into one split if that is 0. This is
// what Hadoop does when all blocks are on one host; elsewhere its answer depends on where the blocks lie.
func (p *plan) combine(files []file, maxSize int64) error {
	pieces, err := cutForCombining(files, maxSize)
	if err != nil {
		return err
	}
	// An empty file is on no host, so it waits for the last split, which takes whatever is left over.
	var empty []Piece
	from, size := 0, int64(0)
	for i, piece := range pieces {
		size += piece.Length
		if maxSize == 0 || size < maxSize || piece.Length == 0 {
			continue
		}
		var full []Piece
		for _, piece := range pieces[from : i+1] {
			if piece.Length == 0 {
				empty = append(empty, piece)
			} else {
				full = append(full, piece)
			}
		}
		if err := p.add(full...); err != nil {
			return err
		}
		from, size = i+1, 0
	}
	if rest := slices.Concat(empty, pieces[from:]); len(rest) > 0 {
		return p.add(rest...)
	}
	return nil
}

// cutForCombining cuts files at their store's blocks, and blocks into pieces of at most maxSize.
func cutForCombining(files []file, maxSize int64) ([]Piece, error) {
	pieces := make([]Piece, 0, len(files))
	for i := range files {
		f := &files[i]
		if f.Info.Size == 0 || !f.splittable() {
			pieces = append(pieces, f.piece(0, f.Info.Size))
			continue
		}
		block := cmp.Or(f.Info.BlockSize, f.Info.Size)
		for start := int64(0); start < f.Info.Size; {
			length := min(block-start%block, f.Info.Size-start)
			if maxSize > 0 && length > maxSize {
				// Two halves are better than a full piece and a sliver.
				length = min(maxSize, length/2)
			}
			if len(pieces) >= maxSplits+len(files) {
				return nil, tooManySplits()
			}
			pieces = append(pieces, f.piece(start, length))
			start += length
		}
	}
	return pieces, nil
}
