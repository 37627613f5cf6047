// Package codec reads and writes Hadoop's compressed formats.
//
// Damaged or truncated data is always an error, even where Hadoop would stop early and say nothing. The bytes
// written depend only on the bytes given: not on the sizes of the writes, nor on the number of cores.
package codec

import (
	"strings"
	"sync"

	"kozo/internal/problem"
)

// Codec is one compressed format. It is safe for concurrent use.
type Codec struct {
	// Name is Hadoop's alias, such as "gzip".
	Name string
	// Extension includes its dot.
	Extension string
	// Class is the full name of Hadoop's Java class.
	Class string
	// Splittable says that NewSplitReader can read a part of a file.
	Splittable bool
	// WriterMemory is about what one writer and one core that compresses take together.
	WriterMemory int

	newDecoder func() decoder
	newEncoder func() encoder
	// The pools hold *readState and *writeState.
	readers, writers sync.Pool
}

const javaPackage = "org.apache.hadoop.io.compress."

// The codecs. Default and Deflate are two names for the zlib format.
var (
	Gzip = &Codec{
		Name: "gzip", Extension: ".gz", Class: javaPackage + "GzipCodec",
		newDecoder: newGzipDecoder, newEncoder: newGzipEncoder, WriterMemory: 4 << 20,
	}
	Bzip2 = &Codec{
		Name: "bzip2", Extension: ".bz2", Class: javaPackage + "BZip2Codec", Splittable: true,
		newDecoder: newBzip2Decoder, newEncoder: newBzip2Encoder, WriterMemory: 24 << 20,
	}
	Default = &Codec{
		Name: "default", Extension: ".deflate", Class: javaPackage + "DefaultCodec",
		newDecoder: newZlibDecoder, newEncoder: newZlibEncoder, WriterMemory: 4 << 20,
	}
	Deflate = &Codec{
		Name: "deflate", Extension: ".deflate", Class: javaPackage + "DeflateCodec",
		newDecoder: newZlibDecoder, newEncoder: newZlibEncoder, WriterMemory: 4 << 20,
	}
	Snappy = &Codec{
		Name: "snappy", Extension: ".snappy", Class: javaPackage + "SnappyCodec",
		newDecoder: newSnappyDecoder, newEncoder: newSnappyEncoder, WriterMemory: 2 << 20,
	}
	Lz4 = &Codec{
		Name: "lz4", Extension: ".lz4", Class: javaPackage + "Lz4Codec",
		newDecoder: newLz4Decoder, newEncoder: newLz4Encoder, WriterMemory: 2 << 20,
	}
	Zstd = &Codec{
		Name: "zstd", Extension: ".zst", Class: javaPackage + "ZStandardCodec",
		newDecoder: newZstdDecoder, newEncoder: newZstdEncoder, WriterMemory: 8 << 20,
	}
)

var all = []*Codec{Gzip, Bzip2, Deflate, Default, Snappy, Lz4, Zstd}

// ForFile returns the codec that a file's extension names, in any case, or nil if there is none.
func ForFile(name string) *Codec {
	for _, c := range all {
		if stem := len(name) - len(c.Extension); stem >= 0 && strings.EqualFold(name[stem:], c.Extension) {
			return c
		}
	}
	return nil
}

// ForClass returns the codec with a full class name or, in any case, a short one: "GzipCodec" or "gzip".
func ForClass(class string) (*Codec, error) {
	class = strings.TrimSpace(class)
	for _, c := range all {
		short := strings.TrimPrefix(c.Class, javaPackage)
		if class == c.Class || strings.EqualFold(class, short) || strings.EqualFold(class+"Codec", short) ||
			strings.EqualFold(class, c.Name) {
			return c, nil
		}
	}
	return nil, problem.New(problem.Failure, "unknown compression codec %q", class).
		WithFix("Use %sGzipCodec, or BZip2Codec, DefaultCodec, SnappyCodec, Lz4Codec or ZStandardCodec from the same package.", javaPackage)
}
