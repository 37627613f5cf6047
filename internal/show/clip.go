package show

import "strings"

// Head is the start of text, in at most limit bytes. A text that is cut loses any bytes that are not UTF-8, so half a
// character is never left.
func Head(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "")
}

// Tail is Head for the end of text.
func Tail(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[len(text)-limit:], "")
}

// Clip is Head, with dots after a text that is cut.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return Head(text, limit) + "..."
}
