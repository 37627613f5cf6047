package input

// Format is the rule by which bytes become records.
type Format int

const (
	// Text is TextInputFormat and CombineTextInputFormat: the key is the line's offset and the value is the line.
	Text Format = iota
	// NLine is Text that takes no notice of Delimiter.
	NLine
	// KeyValue cuts each line at its first KeySeparator. It is also StreamInputFormat without an XML reader.
	KeyValue
	// XML is StreamXmlRecordReader: the key is the text from one mark to another, and the value is empty.
	XML
	// Sequence is SequenceFileInputFormat: Text and BytesWritable give their bytes, and other types are printed.
	Sequence
	// SequenceText is SequenceFileAsTextInputFormat: every type is printed, BytesWritable in hexadecimal.
	SequenceText
	// SequenceBinary is SequenceFileAsBinaryInputFormat: keys and values stay serialised.
	SequenceBinary
)

// Settings are the properties that decide the records. The zero value gives Hadoop's defaults.
type Settings struct {
	Format Format
	// Delimiter is textinputformat.record.delimiter. Empty means LF, CR or CRLF. Only Text heeds it.
	Delimiter string
	// MaxLineLength is mapreduce.input.linerecordreader.line.maxlength: lines that take this many bytes or more,
	// with their ending, are skipped. 0 means no limit.
	MaxLineLength int64
	// KeySeparator is mapreduce.input.keyvaluelinerecordreader.key.value.separator, of which only the first
	// character counts. Empty means a tab.
	KeySeparator string
	XML          XMLSettings
	// MaxRecord is the size of the largest record that a reader will hold in memory. 0 means 256 MiB.
	MaxRecord int64
}

// XMLSettings are the stream.recordreader properties.
type XMLSettings struct {
	// Begin and End are plain text, or regular expressions with SlowMatch. Both are required.
	Begin, End string
	// SlowMatch also passes over marks inside CDATA sections.
	SlowMatch bool
	// MaxRec and LookAhead bound SlowMatch's search for a mark. 0 means 50,000 and twice MaxRec.
	MaxRec, LookAhead int
}
