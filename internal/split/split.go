// Package split divides a job's input among its maps, by the rules of Hadoop's mapred input formats.
package split

import (
	"fmt"
	"strings"
	"time"
)

// Split is the input of one map.
type Split struct {
	// Pieces has one element, except under Combine.
	Pieces []Piece
	// Rank is the split's place in input order: argument, file name, position. It counts from 0.
	Rank int
}

// Piece is a range of a file's stored bytes. Its ends take no notice of records: the reader does.
type Piece struct {
	URI           string
	Start, Length int64
	// FileSize, ModTime and Fingerprint describe the file when the job was planned.
	FileSize    int64
	ModTime     time.Time
	Fingerprint Fingerprint
}

// Length is the number of stored bytes in the split.
func (s Split) Length() int64 {
	var n int64
	for _, p := range s.Pieces {
		n += p.Length
	}
	return n
}

// String lists the pieces, with commas between them.
func (s Split) String() string {
	names := make([]string, len(s.Pieces))
	for i, p := range s.Pieces {
		names[i] = p.String()
	}
	return strings.Join(names, ",")
}

// String is URI:start+length, as Hadoop prints a split.
func (p Piece) String() string { return fmt.Sprintf("%s:%d+%d", p.URI, p.Start, p.Length) }
