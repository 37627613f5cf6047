// Package output writes a task's records to its part file.
package output

import (
	"kozo/internal/codec"
	"kozo/internal/seqfile"
)

// Format is the kind of part file.
type Format int

// The formats are Hadoop's TextOutputFormat, SequenceFileOutputFormat and NullOutputFormat.
const (
	Text Format = iota
	SequenceFile
	Null
)

// Settings describes a job's part files.
type Settings struct {
	Format Format
	// Separator goes between key and value in Text. It is used as it is, even if empty.
	Separator string
	// Codec is nil for no compression.
	Codec *codec.Codec
	// Compression is what Codec is applied to in a SequenceFile.
	Compression seqfile.Compression
	// Lazy leaves out a part that would hold no record.
	Lazy bool
}
