package shuffle

// The merge compares offset-value codes in place of keys.
//
// A sort key is read as columns of five bytes. Its code, relative to a smaller key, is the first column in which
// the two differ and what it holds there. Two codes relative to the same key order their keys; if they differ, the
// larger is also the loser's code relative to the winner. So only equal codes send the merge back to the bytes,
// however long a prefix the keys share.
//
//	 63         55 54          15 14          12 11    0
//	| 511 - column | column's bytes | bytes in use | input |
//
// A key equal to the one before has code 0 and beats all others. The number of the input settles ties, which keeps
// the merge stable.
const (
	columnBytes = 5
	// sameKey is the column of a key that equals the one before.
	sameKey = 1<<(64-columnShift) - 1
	// farColumn stands for itself and all later columns. Its codes hold no bytes, so they always tie.
	farColumn = sameKey - 1

	inputBits = 12
	inputMask = 1<<inputBits - 1
	// maxInputs is the most that one merge can read.
	maxInputs = 1 << inputBits
	// exhausted is the code of an input with no records left. No key has seven bytes in use.
	exhausted = ^uint64(inputMask)
)

// code is the key's code for a column, without the input's number.
func code(key []byte, column int) uint64 {
	rank := uint64(sameKey-column) << columnShift
	if column >= farColumn {
		return rank
	}
	rest := key[column*columnBytes:]
	used := min(len(rest), columnBytes)
	return rank | Prefix(rest, used)>>(64-columnShift) | uint64(used)<<inputBits
}

// differ returns the first column in which two keys differ, and the sign of their comparison. The first from bytes
// are known to be equal.
func differ(a, b []byte, from int) (column, sign int) {
	n := from + SharedPrefix(a[from:], b[from:])
	column = min(n/columnBytes, farColumn)
	switch {
	case n < len(a) && n < len(b):
		return column, int(a[n]) - int(b[n])
	case len(a) == len(b):
		return sameKey, 0
	default:
		return column, len(a) - len(b)
	}
}
