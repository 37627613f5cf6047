package input

import (
	"bytes"
	"fmt"

	"kozo/internal/codec"
)

// Warning says that a file whose start has been read is plainly not the text that it is read as. It is empty if none is.
// Any goroutine may ask.
func (r *Reader) Warning() string {
	if warning := r.warning.Load(); warning != nil {
		return *warning
	}
	return ""
}

// inspect looks at the first bytes of a file, once c, which may be nil, has decompressed them.
func (s *source) inspect(start []byte, c *codec.Codec) {
	what, fix := disguise(start)
	if what == "" {
		return
	}
	if c != nil {
		what = "still " + what + " once it is decompressed"
	}
	s.reader.warning.CompareAndSwap(nil, new(fmt.Sprintf("the input %s is %s, but is cut into lines byte by byte, as in Hadoop; %s", s.URI, what, fix)))
}

func disguise(start []byte) (what, fix string) {
	const rename, unpack = "a job decompresses a file only if its name ends in ", "unpack it first"
	starts := func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) }
	switch {
	case starts("\x1f\x8b\x08"):
		return "gzip data", rename + ".gz"
	case starts("BZh") && len(start) > 4 && bytes.HasPrefix(start[4:], []byte("1AY&SY")):
		return "bzip2 data", rename + ".bz2"
	case starts("\x28\xb5\x2f\xfd"):
		return "Zstandard data", rename + ".zst"
	case starts("\xfd7zXZ\x00"):
		return "xz data", unpack
	case starts("\x04\x22\x4d\x18"):
		return "data from the lz4 command", unpack
	case starts("PK\x03\x04"):
		return "a zip archive", unpack
	case starts("SEQ\x06"):
		return "a SequenceFile", "add -inputformat SequenceFileAsTextInputFormat"
	case starts("\xff\xfe\x00\x00") || starts("\x00\x00\xfe\xff"):
		return "UTF-32 text", "convert it with iconv -f UTF-32 -t UTF-8"
	case starts("\xff\xfe") || starts("\xfe\xff"):
		return "UTF-16 text", "convert it with iconv -f UTF-16 -t UTF-8"
	case isWideASCII(start, 0):
		return "UTF-16 text", "convert it with iconv -f UTF-16LE -t UTF-8"
	case isWideASCII(start, 1):
		return "UTF-16 text", "convert it with iconv -f UTF-16BE -t UTF-8"
	}
	return "", ""
}

// isWideASCII reports whether text starts with pairs of a zero and an ASCII character, which is at the given place.
func isWideASCII(text []byte, place int) bool {
	const fewest, most = 12, 64
	for i := 0; i+1 < min(len(text), most); i += 2 {
		if c := text[i+place]; text[i+1-place] != 0 || c < '\t' || c > '~' {
			return false
		}
	}
	return len(text) >= fewest
}
