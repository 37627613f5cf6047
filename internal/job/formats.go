package job

import (
	"errors"
	"strings"

	"kozo/internal/codec"
	"kozo/internal/input"
	"kozo/internal/output"
	"kozo/internal/problem"
	"kozo/internal/seqfile"
	"kozo/internal/split"
)

func (r *reader) input(format class) (split.Settings, input.Settings) {
	s := split.Settings{
		Maps:          r.int("mapreduce.job.maps", 1),
		MinSize:       r.int64("mapreduce.input.fileinputformat.split.minsize", 0),
		BlockSize:     r.int64("fs.local.block.size", r.int64("pdfs.fs.local.block.size", 0)),
		Recursive:     r.bool("mapreduce.input.fileinputformat.input.dir.recursive", false),
		IgnoreSubdirs: r.bool("mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs", false),
	}
	in := input.Settings{
		Delimiter:     r.separator("textinputformat.record.delimiter", ""),
		MaxLineLength: r.int64("mapreduce.input.linerecordreader.line.maxlength", 0),
		KeySeparator:  r.separator("mapreduce.input.keyvaluelinerecordreader.key.value.separator", ""),
	}
	const maxSize = "mapreduce.input.fileinputformat.split.maxsize"
	switch format {
	case nLineInput:
		s.Format, in.Format = split.NLine, input.NLine
		if s.LinesPerMap = r.int("mapreduce.input.lineinputformat.linespermap", 1); s.LinesPerMap == 0 {
			s.LinesPerMap = -1 // Hadoop never counts up to 0.
		}
	case combineTextInput:
		s.Format, s.MaxSize = split.Combine, r.int64(maxSize, 0)
	case keyValueInput:
		in.Format = input.KeyValue
	case streamInput:
		if in.Format = input.KeyValue; r.class(propRecordReader, &recordReaders) == xmlReader {
			in.Format, in.XML = input.XML, r.xml()
		}
	case sequenceInput:
		s.Format, in.Format = split.Sequence, input.Sequence
	case sequenceTextInput:
		s.Format, in.Format = split.Sequence, input.SequenceText
	case sequenceBinaryInput:
		s.Format, in.Format = split.Sequence, input.SequenceBinary
	}
	if format != combineTextInput && r.conf.Given(maxSize) {
		r.warn("%s is ignored, as in Hadoop Streaming; to get more maps, set mapreduce.job.maps", maxSize)
	}
	return s, in
}

func (r *reader) xml() input.XMLSettings {
	s := input.XMLSettings{
		Begin:     r.text("stream.recordreader.begin", ""),
		End:       r.text("stream.recordreader.end", ""),
		SlowMatch: r.bool("stream.recordreader.slowmatch", false),
		MaxRec:    r.int("stream.recordreader.maxrec", 0),
		LookAhead: r.int("stream.recordreader.lookahead", 0),
	}
	if s.Begin == "" || s.End == "" {
		r.fail(problem.New(problem.Failure, "StreamXmlRecordReader needs a begin mark and an end mark").
			WithFix("Write -inputreader 'StreamXmlRecordReader,begin=<page>,end=</page>'"))
	}
	return s
}

const propCompress = "mapreduce.output.fileoutputformat.compress"

func (r *reader) output() output.Settings {
	s := output.Settings{
		Separator: r.separator("mapreduce.output.textoutputformat.separator", "\t"),
		Lazy:      r.word(propOutputFormat, "") == lazyOutput.String(),
	}
	property := propOutputFormat
	if s.Lazy {
		property = propLazyFormat
	}
	switch r.class(property, &outputFormats) {
	case sequenceOutput:
		s.Format = output.SequenceFile
	case nullOutput:
		s.Format = output.Null
		return s
	}
	if !r.bool(propCompress, false) {
		if r.conf.Given(propCompress+".codec") && !r.conf.Given(propCompress) {
			r.warn("the output is not compressed: a codec is set, but %s is not true", propCompress)
		}
		return s
	}
	var err error
	if s.Codec, err = codec.ForClass(r.word(propCompress+".codec", codec.Default.Class)); err != nil {
		r.invalid(propCompress+".codec", err)
	}
	if s.Format == output.SequenceFile {
		switch strings.ToUpper(r.word(propCompress+".type", "RECORD")) {
		case "RECORD":
			s.Compression = seqfile.Record
		case "BLOCK":
			s.Compression = seqfile.Block
		case "NONE":
			s.Compression = seqfile.None
		default:
			r.invalid(propCompress+".type", errors.New("it must be RECORD, BLOCK or NONE"))
		}
	}
	return s
}
