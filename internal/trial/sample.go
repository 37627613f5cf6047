package trial

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	"golang.org/x/sync/errgroup"

	"kozo/internal/codec"
	"kozo/internal/input"
	"kozo/internal/job"
	"kozo/internal/problem"
	"kozo/internal/show"
	"kozo/internal/split"
	"kozo/internal/store"
)

const (
	// sampleBytes come from so many places in all. Each file costs a process in every run, so there are fewer of those.
	sampleBytes = 128 << 10
	places      = 64
	maxFiles    = 12
	// A place in a bzip2 file costs a whole block.
	compressedPlaces = 4
	// maxRead is how far one place is read in search of whole records.
	maxRead = 8 << 20
	// maxSampleBytes is for inputs whose records are larger than a place's share.
	maxSampleBytes = 32 << 20
	readers        = 8
)

// sample is whole records from across a job's input, in input order.
type sample struct {
	rows  []row
	parts []part
	// whole says that no record is left out.
	whole bool
	// files, bytes and maps describe the input.
	files, maps int
	bytes       int64
}

// part is what one map of a trial reads: the records sampled from one file.
type part struct {
	file split.Piece
	// cuttable says that a real job could divide the records among maps, and exact that a real map reads just these.
	cuttable, exact bool
}

// inputFile is the whole of a file, which the job divides into so many splits.
type inputFile struct {
	split.Piece
	splits int
}

func takeSample(ctx context.Context, resolver store.Resolver, j *job.Job) (*sample, error) {
	settings := j.Split
	if settings.Format == split.NLine {
		settings.Format = split.Text // planning by lines would read all of the input
	}
	splits, err := split.Plan(ctx, resolver, j.Inputs, settings)
	if err != nil {
		return nil, err
	}
	files := filesOf(splits)
	s := &sample{files: len(files), maps: len(splits), whole: len(files) <= maxFiles}
	for _, file := range files {
		s.bytes += file.FileSize
	}
	if err := s.read(ctx, resolver, j, chooseFiles(files)); err != nil {
		return nil, err
	}
	if len(s.rows) == 0 && !s.whole && s.bytes > 0 {
		return nil, problem.New(problem.Failure, "no whole record was found within %s of any place sampled", show.Bytes(maxRead)).
			WithFix("check that the input format and the record delimiter suit the files")
	}
	if j.Split.Format == split.NLine {
		s.divideByLines(cmp.Or(j.Split.LinesPerMap, 1))
	}
	return s, nil
}

func filesOf(splits []split.Split) (files []inputFile) {
	slices.SortFunc(splits, func(a, b split.Split) int { return a.Rank - b.Rank })
	for _, s := range splits {
		for _, piece := range s.Pieces {
			if last := len(files) - 1; piece.Start > 0 && last >= 0 && files[last].URI == piece.URI {
				files[last].splits++
			} else {
				piece.Start, piece.Length = 0, piece.FileSize
				files = append(files, inputFile{piece, 1})
			}
		}
	}
	return files
}

// chooseFiles takes the largest file, some from each folder so that a join sees both its sides, and then any.
func chooseFiles(files []inputFile) (chosen []inputFile) {
	if len(files) <= maxFiles {
		return files
	}
	var filled, leading []int
	largest, folders := 0, map[string]bool{}
	for i, file := range files {
		if file.FileSize == 0 {
			continue
		}
		if folder := path.Dir(file.URI); !folders[folder] {
			folders[folder], leading = true, append(leading, i)
		}
		if filled = append(filled, i); file.FileSize > files[largest].FileSize {
			largest = i
		}
	}
	taken := map[int]bool{largest: true}
	for _, i := range evenly(leading, maxFiles/2) {
		taken[i] = true
	}
	for _, i := range evenly(filled, maxFiles-len(taken)) {
		taken[i] = true
	}
	for _, i := range slices.Sorted(maps.Keys(taken)) {
		chosen = append(chosen, files[i])
	}
	return chosen
}

// evenly returns up to n items, which must be at least 2, from the first to the last at equal steps.
func evenly[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	picked := make([]T, n)
	for i := range picked {
		picked[i] = items[i*(len(items)-1)/(n-1)]
	}
	return picked
}

// place is a stretch of a file, whose first records are wanted.
type place struct {
	split.Piece
	part  int
	share int64
	rows  []row
	// exhausted says that the stretch has no further record.
	exhausted bool
}

func (s *sample) read(ctx context.Context, resolver store.Resolver, j *job.Job, files []inputFile) error {
	var all []*place
	for i, file := range files {
		compressed := codec.ForFile(file.URI)
		if j.Split.Format == split.Sequence {
			compressed = nil
		}
		cuttable := (compressed == nil || compressed.Splittable) && j.Split.MinSize < file.FileSize
		s.parts = append(s.parts, part{file: file.Piece, cuttable: cuttable, exact: file.splits == 1})
		share, n := int64(sampleBytes/len(files)), int64(places/len(files))
		switch {
		case s.bytes <= sampleBytes:
			share, n = sampleBytes, 1
		case !cuttable || file.FileSize <= share:
			n = 1
		case compressed != nil:
			n = max(compressedPlaces/int64(len(files)), 1)
		}
		for k := range n {
			p := &place{Piece: file.Piece, part: i, share: share / n}
			p.Start, p.Length = file.FileSize/n*k, file.FileSize/n
			if k == n-1 {
				if n > 1 && compressed == nil { // a file's end is a likely place for a trailer or a cut record
					p.Start, p.share = file.FileSize-p.share, 2*p.share
				}
				p.Length = file.FileSize - p.Start
			}
			all = append(all, p)
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readers)
	for _, p := range all {
		group.Go(func() error { return p.read(ctx, resolver, j.Input) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	size := 0
	for _, p := range all {
		complete := p.exhausted && p.Length == p.FileSize
		if size > maxSampleBytes {
			p.rows, complete = nil, false
		}
		for _, r := range p.rows {
			size += len(r.key) + len(r.value)
		}
		s.rows = append(s.rows, p.rows...)
		s.whole, s.parts[p.part].exact = s.whole && complete, s.parts[p.part].exact && complete
	}
	return nil
}

var errEnough = errors.New("the place has given its share")

func (p *place) read(ctx context.Context, resolver store.Resolver, settings input.Settings) error {
	var taken int64
	reader := input.NewReader(rationed{resolver}, settings, split.Split{Pieces: []split.Piece{p.Piece}})
	err := reader.Each(ctx, func(key, value []byte) error {
		if taken >= p.share {
			return errEnough
		}
		p.rows = append(p.rows, row{key: bytes.Clone(key), value: bytes.Clone(value), part: p.part, offset: min(p.Start+taken, p.FileSize)})
		if taken += int64(len(value) + 1); settings.Format != input.Text && settings.Format != input.NLine {
			taken += int64(len(key))
		}
		return nil
	})
	// The reader looks for a change behind the ration's error, and through the ration takes an append for one.
	if p.exhausted = err == nil; errors.Is(err, errEnough) || errors.Is(err, split.ErrChanged) {
		return nil
	}
	return err
}

// divideByLines makes a part of every so many records, as NLineInputFormat does, and keeps some of those.
func (s *sample) divideByLines(lines int) {
	var chunks [][]row
	for _, rows := range byPart(s.rows) {
		if lines < 0 {
			chunks = append(chunks, rows)
		} else {
			chunks = slices.AppendSeq(chunks, slices.Chunk(rows, lines))
		}
	}
	files := s.parts
	s.rows, s.parts = nil, nil
	for i, chunk := range evenly(chunks, maxFiles) {
		s.parts = append(s.parts, part{file: files[chunk[0].part].file, exact: s.whole})
		for _, r := range chunk {
			r.part = i
			s.rows = append(s.rows, r)
		}
	}
	s.whole = s.whole && len(chunks) <= maxFiles
}

// thin keeps about n records, from the heads of a few parts.
func (s *sample) thin(n int) {
	if n >= len(s.rows) {
		return
	}
	kept := evenly(byPart(s.rows), min(max(n/8, 2), 4))
	s.rows, s.whole = nil, false
	for _, rows := range kept {
		s.rows = append(s.rows, rows[:min(len(rows), n/len(kept))]...)
	}
	for i := range s.parts {
		s.parts[i].exact = false
	}
}

// asMaps gives each part a map, an empty file's too.
func (s *sample) asMaps() []mapInput {
	all := mapsOf(byPart(s.rows))
	for i, p := range s.parts {
		if p.exact && !slices.ContainsFunc(all, func(m mapInput) bool { return m.part == i }) {
			all = append(all, mapInput{part: i})
		}
	}
	return all
}

func (s *sample) size() SampleSize {
	files := map[string]bool{}
	for _, m := range s.asMaps() {
		files[s.parts[m.part].file.URI] = true
	}
	return SampleSize{Records: len(s.rows), Files: len(files), Whole: s.whole, InputFiles: s.files, InputBytes: s.bytes}
}

// byPart groups rows by their parts, in order.
func byPart(rows []row) (groups [][]row) {
	all := map[int][]row{}
	for _, r := range rows {
		all[r.part] = append(all[r.part], r)
	}
	for _, part := range slices.Sorted(maps.Keys(all)) {
		groups = append(groups, all[part])
	}
	return groups
}
