package split

import (
	"bytes"
	"context"
	"io"

	"kozo/internal/problem"
)

func (p *plan) cutByLines(ctx context.Context, files []file, lines int) error {
	buf := make([]byte, 256<<10)
	for i := range files {
		f, before := &files[i], len(*p)
		var start int64
		err := groupLines(ctx, f, lines, buf, func(end int64) error {
			// A reader takes the line that starts at its split's end, so both ends move back by a byte.
			from := max(start-1, 0)
			start = end
			return p.add(f.piece(from, end-1-from))
		})
		if err != nil {
			return err
		}
		if len(*p) > before+1 && !f.splittable() {
			return problem.New(problem.Failure, "Cannot seek in compressed stream: NLineInputFormat cannot divide %s", f.uri).
				WithFix("Decompress the file first.")
		}
	}
	return nil
}

// groupLines reports the offset at which each group of n lines ends. The last group may be smaller.
func groupLines(ctx context.Context, f *file, n int, buf []byte, group func(end int64) error) error {
	in, err := f.Location.Store.Open(ctx, f.Location.Path)
	if err != nil {
		return unreadable(f.uri, err)
	}
	defer in.Close()
	lines, size := 0, f.Info.Size
	for offset := int64(0); offset < size; {
		if err := ctx.Err(); err != nil {
			return err
		}
		chunk := buf[:min(int64(len(buf)), size-offset)]
		if _, err := io.ReadFull(io.NewSectionReader(in, offset, size), chunk); err != nil {
			return unreadable(f.uri, err)
		}
		// Whether a byte ends a line can depend on the next, so a chunk's last byte is judged with the next chunk.
		judged := chunk[:len(chunk)-1]
		if count := bytes.Count(judged, []byte{'\n'}); lines+count < n && bytes.IndexByte(judged, '\r') < 0 {
			lines, judged = lines+count, nil
		}
		for i, c := range judged {
			if c != '\n' && (c != '\r' || chunk[i+1] == '\n') {
				continue
			}
			if lines++; lines == n {
				lines = 0
				if err := group(offset + int64(i) + 1); err != nil {
					return err
				}
			}
		}
		if offset += int64(len(chunk)) - 1; offset == size-1 {
			return group(size)
		}
	}
	return nil
}
