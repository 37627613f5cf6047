package input

import (
	"io"

	"kozo/internal/seqfile"
)

// publishEvery is how many records of a SequenceFile pass between updates of the count.
const publishEvery = 1024

// eachPair visits the records of a piece of a SequenceFile.
func (s *source) eachPair(rendering seqfile.Rendering, visit func(key, value []byte) error) error {
	in, err := seqfile.NewReader(s, s.FileSize, s.Start, s.Start+s.Length, rendering)
	if err != nil {
		return s.failed(err)
	}
	defer in.Close()
	for r := s.reader; ; {
		offset := in.Offset()
		key, value, err := in.Next()
		if err == io.EOF { //nolint:errorlint // An EOF inside another error is damage, not the end.
			return nil
		}
		if err != nil {
			return s.failed(err)
		}
		if int64(len(key)+len(value)) > r.settings.MaxRecord {
			return s.tooLong(offset)
		}
		if r.count++; r.count%publishEvery == 0 {
			r.publish()
		}
		if err := visit(key, value); err != nil {
			return err
		}
	}
}
