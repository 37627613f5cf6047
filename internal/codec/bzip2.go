package codec

import (
	"errors"
	"io"

	"kozo/internal/codec/bzip2"
)

func newBzip2Decoder() decoder { return new(bzip2.Reader) }

// SplitReader decompresses one split of a bzip2 file. Read gives the split's own bytes and then io.EOF; after
// Continue it gives the rest of the file.
//
// Lines fall into Hadoop's maps by the rule for a plain file: drop the first line unless the split starts at 0,
// and take every line that starts within the split's own bytes or right after them.
type SplitReader struct{ reader }

// NewSplitReader starts on the bzip2 blocks that begin between the offsets start and end.
func NewSplitReader(file io.ReaderAt, start, end int64) *SplitReader {
	s := Bzip2.readState()
	s.source.file = file
	r := &SplitReader{reader{state: s}}
	r.blocks().ResetSplit(&s.source, start, end)
	return r
}

func (r *SplitReader) blocks() *bzip2.Reader {
	d, _ := r.state.decoder.(*bzip2.Reader)
	return d
}

// Continue lets Read go on past the split's own bytes. A split that owns none has nothing after them either,
// unless it starts at 0.
func (r *SplitReader) Continue() {
	if errors.Is(r.err, io.EOF) {
		r.err = nil
	}
	if r.err == nil {
		r.blocks().Continue()
	}
}

// bzip2Format compresses each piece as one block.
type bzip2Format struct {
	joiner bzip2.Joiner
	joined []byte
}

func newBzip2Encoder() encoder { return &pipeline{format: new(bzip2Format), size: bzip2.MaxData} }

func (*bzip2Format) compress(p *piece, with *compressors) error {
	if len(p.data()) > 0 {
		p.output = made(&with.bzip2).AppendBlock(p.output[:0], p.data())
	}
	return nil
}

func (f *bzip2Format) join(p *piece, first bool) []byte {
	f.joined = f.joined[:0]
	if first {
		f.joiner = bzip2.Joiner{}
		f.joined = append(f.joined, bzip2.Header...)
	}
	if len(p.data()) > 0 {
		f.joined = f.joiner.AppendBlock(f.joined, p.output)
	}
	if p.last {
		f.joined = f.joiner.AppendEnd(f.joined)
	}
	return f.joined
}
