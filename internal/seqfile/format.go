// Package seqfile reads and writes Hadoop's SequenceFiles, version 6.
//
// Integers are big-endian. A string is a vint length and that many bytes.
//
//	file   = header | (sync? record)...        or, compressed in blocks,  header | (sync block)...
//	header = "SEQ" 6 | key class | value class | compressed (1 byte) | in blocks (1 byte) | codec class, if compressed
//	         | number of pairs (4 bytes) | pairs of strings | marker (16 bytes)
//	sync   = 0xFFFFFFFF | marker
//	record = length of key and value (4 bytes) | length of key (4 bytes) | key | value, perhaps compressed
//	block  = number of records (vint) | four compressed strings: key lengths (vints), keys, value lengths, values
//
// The records from one sync to the next belong to the split in which that sync starts. Those before the first sync
// belong to the split in which the header ends.
package seqfile

import "math/bits"

const (
	// Magic is how every SequenceFile starts.
	Magic = "SEQ"

	version    = 6
	syncEscape = "\xff\xff\xff\xff"
	markerSize = 16
	syncSize   = len(syncEscape) + markerSize
	// maxSize bounds a record, and each of a block's four parts. Hadoop's blocks hold about 1 MB.
	maxSize = 1 << 30

	javaPackage = "org.apache.hadoop.io."
)

// appendVint appends Hadoop's variable-length integer, which here is never negative.
func appendVint(out []byte, n int) []byte {
	if n < 128 {
		return append(out, byte(n))
	}
	size := (bits.Len(uint(n)) + 7) / 8
	out = append(out, byte(-112-size))
	for size--; size >= 0; size-- {
		out = append(out, byte(n>>(8*size)))
	}
	return out
}

// vintSize is the length of the variable-length integer that starts with first.
func vintSize(first byte) int {
	switch n := int(int8(first)); {
	case n >= -112:
		return 1
	case n >= -120:
		return -111 - n
	default:
		return -119 - n
	}
}

// cutVint takes a variable-length integer off the front of data.
func cutVint(data []byte) (n int64, rest []byte, ok bool) {
	if len(data) == 0 || len(data) < vintSize(data[0]) {
		return 0, nil, false
	}
	first, size := int8(data[0]), vintSize(data[0])
	if size == 1 {
		return int64(first), data[1:], true
	}
	for _, b := range data[1:size] {
		n = n<<8 | int64(b)
	}
	if first < -120 {
		n = ^n
	}
	return n, data[size:], true
}

func appendString[S string | []byte](out []byte, s S) []byte {
	return append(appendVint(out, len(s)), s...)
}
