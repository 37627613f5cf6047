package conf

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
)

// newXMLDecoder goes by a file's first bytes if they show its encoding, since an editor that saves in another leaves
// the declaration as it was. Otherwise it goes by the declaration.
func newXMLDecoder(file io.Reader) *xml.Decoder {
	buffered := bufio.NewReader(file)
	start, _ := buffered.Peek(3) // The decoder meets any error again.
	shown := encodingShownBy(string(start))
	if shown == nil {
		decoder := xml.NewDecoder(buffered)
		decoder.CharsetReader = decodeDeclared
		return decoder
	}
	decoder := xml.NewDecoder(shown.NewDecoder().Reader(buffered))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	return decoder
}

func encodingShownBy(start string) encoding.Encoding {
	switch {
	case len(start) < 3:
	case start == "\ufeff":
		return encoding.Nop // The decoder skips the mark as text before the first element.
	case start[:2] == "\xfe\xff" || start[0] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case start[:2] == "\xff\xfe" || start[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	}
	return nil
}

func decodeDeclared(label string, r io.Reader) (io.Reader, error) {
	if label = strings.ToLower(label); strings.HasPrefix(label, "utf") {
		return r, nil // It would have shown if it were not UTF-8.
	}
	javaNames := map[string]string{"sjis": "shift_jis", "shift-jis": "shift_jis", "ms932": "shift_jis", "windows-31j": "shift_jis", "cp1252": "windows-1252"}
	charset, err := ianaindex.IANA.Encoding(cmp.Or(javaNames[label], label))
	if err != nil || charset == nil {
		return nil, errors.New("unknown encoding; save the file as UTF-8")
	}
	return charset.NewDecoder().Reader(r), nil
}
