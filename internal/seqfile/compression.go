package seqfile

// Compression says what a file's codec is applied to.
type Compression int

// Record is Hadoop's default.
const (
	// Record compresses each value by itself.
	Record Compression = iota
	// Block compresses the keys and the values of many records together.
	Block
	// None leaves the codec unused.
	None
)
