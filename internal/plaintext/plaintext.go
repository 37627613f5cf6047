// Package plaintext shows a file as text, as hadoop fs -text does.
package plaintext

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"kozo/internal/codec"
	"kozo/internal/problem"
	"kozo/internal/seqfile"
)

// Copy writes a file's text to w. Gzip data and SequenceFiles are known by their first bytes, and the other codecs
// by the file's name. Anything else is copied as it is.
func Copy(w io.Writer, name string, file io.ReaderAt, size int64) error {
	in := io.NewSectionReader(file, 0, size)
	var room [3]byte
	n, err := in.ReadAt(room[:], 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	switch head, named := string(room[:n]), codec.ForFile(name); {
	case strings.HasPrefix(head, "\x1f\x8b"):
		// Unlike a job, this command ignores what follows the last member.
		if err := decompress(w, codec.Gzip, in); !errors.Is(err, codec.ErrTrailingBytes) {
			return err
		}
		return nil
	case head == seqfile.Magic:
		return copyRecords(w, file, size)
	case head == "Obj" && isAvro(in):
		return problem.New(problem.Failure, "kozo cannot show Avro files").WithFix("Use `avro-tools tojson`.")
	case named != nil && len(head) >= 2:
		return decompress(w, named, in)
	}
	_, err = io.Copy(w, in)
	return err
}

// isAvro looks at the version byte too, so that text which starts with "Object" is still text.
func isAvro(file io.ReaderAt) bool {
	var version [1]byte
	n, _ := file.ReadAt(version[:], 3)
	return n == 1 && version[0] <= 1
}

func decompress(w io.Writer, c *codec.Codec, in io.Reader) error {
	r, err := c.NewReader(in)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, r)
	return errors.Join(err, r.Close())
}

func copyRecords(w io.Writer, file io.ReaderAt, size int64) error {
	r, err := seqfile.NewReader(file, size, 0, size, seqfile.AsText)
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }()
	out := bufio.NewWriterSize(w, 64<<10)
	for {
		key, value, err := r.Next()
		if errors.Is(err, io.EOF) {
			return out.Flush()
		}
		if err != nil {
			return errors.Join(err, out.Flush())
		}
		line := append(append(append(out.AvailableBuffer(), key...), '\t'), value...)
		if _, err := out.Write(append(line, '\n')); err != nil {
			return err
		}
	}
}
