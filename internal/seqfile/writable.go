package seqfile

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"slices"
	"strconv"
	"strings"

	"kozo/internal/javatext"
	"kozo/internal/problem"
)

// Rendering says how keys and values become text.
type Rendering int

const (
	// AsText is Java's toString, as used by SequenceFileAsTextInputFormat and fs -text: a BytesWritable is shown in
	// hexadecimal, and a Text has invalid UTF-8 replaced.
	AsText Rendering = iota
	// Raw is what Streaming gives a script for SequenceFileInputFormat: those two classes keep their bytes.
	Raw
	// Serialised leaves every class as it is stored, for SequenceFileAsBinaryInputFormat.
	Serialised
)

// renderer returns the text of a serialised Writable, which lies in field or in buffer, and whether field is valid.
type renderer func(buffer *[]byte, field []byte) ([]byte, bool)

func rendererFor(class string, rendering Rendering) (renderer, error) {
	if rendering == Serialised {
		return func(_ *[]byte, field []byte) ([]byte, bool) { return field, true }, nil
	}
	name, _ := strings.CutPrefix(class, javaPackage)
	switch name {
	case "Text":
		return sized(textBytes, rendering, repair), nil
	case "BytesWritable":
		return sized(writableBytes, rendering, spellInHex), nil
	case "LongWritable":
		return fixed(8, appendInteger), nil
	case "IntWritable":
		return fixed(4, appendInteger), nil
	case "ShortWritable":
		return fixed(2, appendInteger), nil
	case "ByteWritable":
		return fixed(1, appendInteger), nil
	case "VIntWritable", "VLongWritable":
		return renderVint, nil
	case "BooleanWritable":
		return fixed(1, func(out, field []byte) []byte { return strconv.AppendBool(out, field[0] != 0) }), nil
	case "FloatWritable":
		return fixed(4, func(out, field []byte) []byte {
			return append(out, javatext.Float(math.Float32frombits(binary.BigEndian.Uint32(field)))...)
		}), nil
	case "DoubleWritable":
		return fixed(8, func(out, field []byte) []byte {
			return javatext.AppendDouble(out, math.Float64frombits(binary.BigEndian.Uint64(field)))
		}), nil
	case "NullWritable":
		return fixed(0, func(out, _ []byte) []byte { return append(out, "(null)"...) }), nil
	}
	return nil, problem.New(problem.Failure, "the SequenceFile holds the Java class %.200q, which kozo cannot read", class).
		WithFix("Turn the file into text with Hadoop's own `hadoop fs -text`. kozo reads Text, BytesWritable, " +
			"NullWritable, BooleanWritable and the Writables for numbers.")
}

func fixed(size int, appendText func(out, field []byte) []byte) renderer {
	return func(buffer *[]byte, field []byte) ([]byte, bool) {
		if len(field) != size {
			return nil, false
		}
		*buffer = appendText((*buffer)[:0], field)
		return *buffer, true
	}
}

func appendInteger(out, field []byte) []byte {
	n := int64(int8(field[0]))
	for _, b := range field[1:] {
		n = n<<8 | int64(b)
	}
	return strconv.AppendInt(out, n, 10)
}

func renderVint(buffer *[]byte, field []byte) ([]byte, bool) {
	n, rest, ok := cutVint(field)
	*buffer = strconv.AppendInt((*buffer)[:0], n, 10)
	return *buffer, ok && len(rest) == 0
}

// sized renders a class that is a length followed by bytes.
func sized(open func([]byte) ([]byte, bool), rendering Rendering, toString func(*[]byte, []byte) []byte) renderer {
	return func(buffer *[]byte, field []byte) ([]byte, bool) {
		data, ok := open(field)
		if ok && rendering == AsText {
			data = toString(buffer, data)
		}
		return data, ok
	}
}

func textBytes(field []byte) ([]byte, bool) {
	n, data, ok := cutVint(field)
	return data, ok && n == int64(len(data))
}

func writableBytes(field []byte) ([]byte, bool) {
	if len(field) < 4 {
		return nil, false
	}
	return field[4:], int(binary.BigEndian.Uint32(field)) == len(field)-4
}

func spellInHex(buffer *[]byte, data []byte) []byte {
	out := (*buffer)[:0]
	for i := range data {
		if i > 0 {
			out = append(out, ' ')
		}
		out = hex.AppendEncode(out, data[i:i+1])
	}
	*buffer = out
	return out
}

func repair(buffer *[]byte, data []byte) []byte {
	*buffer = slices.Grow((*buffer)[:0], len(data))
	return javatext.Repair(*buffer, data)
}
