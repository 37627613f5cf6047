package shuffle

import (
	"bytes"
	"sort"
)

// Range is the sort keys from From on, and before To unless ToEnd is set. The zero value is empty.
type Range struct {
	From, To []byte
	ToEnd    bool
}

// AppendRange appends to dst each run's share of a range, where it has one. The runs have one partition, in order,
// and come from a Writer with Indexed set.
func AppendRange(dst, runs []Run, keys Range) ([]Run, error) {
	var buf []byte
	for _, run := range runs {
		if size := run.bufferSize(); size > len(buf) {
			buf = make([]byte, size)
		}
		first, skip, err := run.seek(keys.From, buf)
		if err != nil {
			return nil, err
		}
		last, keep := len(run.blocks), 0
		if !keys.ToEnd {
			if last, keep, err = run.seek(keys.To, buf); err != nil {
				return nil, err
			}
		}
		if last < first || last == first && keep <= skip {
			continue
		}
		share := Run{store: run.store, blocks: run.blocks[first:last], skip: skip}
		if keep > 0 {
			share.blocks, share.trim = run.blocks[first:last+1], int(run.blocks[last].size)-keep
		}
		dst = append(dst, share)
	}
	return dst, nil
}

// seek finds the first frame whose sort key is at least key.
func (r Run) seek(key, buf []byte) (block, at int, err error) {
	block = sort.Search(len(r.firstKeys), func(i int) bool { return bytes.Compare(r.firstKeys[i], key) >= 0 })
	if block == 0 {
		return 0, 0, nil
	}
	data, err := r.store.load(r.blocks[block-1], buf)
	for ; at < len(data); at += layoutOf(data[at:]).end {
		if bytes.Compare(SortKey(data[at:]), key) >= 0 {
			return block - 1, at, nil
		}
	}
	return block, 0, err
}
