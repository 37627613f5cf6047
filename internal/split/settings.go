package split

// Format is the rule by which files are divided among maps.
type Format int

const (
	// Text cuts files by size. It serves TextInputFormat, KeyValueTextInputFormat and StreamInputFormat.
	Text Format = iota
	// NLine gives each map LinesPerMap lines.
	NLine
	// Combine packs files together, up to MaxSize for each map.
	Combine
	// Sequence cuts by size whatever a file is called. It serves all the SequenceFile formats.
	Sequence
)

// Settings are the properties that decide the splits. The zero value gives Hadoop's defaults.
type Settings struct {
	Format Format
	// Maps is the hint mapreduce.job.maps.
	Maps int
	// MinSize is mapreduce.input.fileinputformat.split.minsize.
	MinSize int64
	// MaxSize is mapreduce.input.fileinputformat.split.maxsize. Only Combine heeds it.
	MaxSize int64
	// BlockSize is fs.local.block.size, for stores that have no blocks of their own. 0 means 32 MiB.
	BlockSize int64
	// LinesPerMap is mapreduce.input.lineinputformat.linespermap. 0 means 1; a negative number means a whole file.
	LinesPerMap int
	// Recursive is mapreduce.input.fileinputformat.input.dir.recursive.
	Recursive bool
	// IgnoreSubdirs is mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs.
	IgnoreSubdirs bool
}
