package history

import (
	"bytes"
	"fmt"
	"html"
	"maps"
	"net/url"
	"slices"
	"strings"

	"kozo/internal/conf"
)

func settingsXML(properties map[string]string) []byte {
	b := []byte(`<?xml version="1.0" encoding="UTF-8" standalone="no"?><configuration>` + "\n")
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		b = appendEscaped(append(b, "<property><name>"...), name)
		b = appendEscaped(append(b, "</name><value>"...), properties[name])
		b = append(b, "</value></property>\n"...)
	}
	return append(b, "</configuration>\n"...)
}

// appendEscaped writes control characters as references, as Hadoop does. Separators such as ^A are common in
// settings, and encoding/xml can neither write nor read them.
func appendEscaped(b []byte, text string) []byte {
	for _, char := range []byte(text) {
		if char < ' ' || char == '<' || char == '>' || char == '&' {
			b = fmt.Appendf(b, "&#%d;", char)
		} else {
			b = append(b, char)
		}
	}
	return b
}

// parseSettings reads a job's configuration as Hadoop saves it: flat, with no comments or includes.
// Of a file that is cut short it gives the whole properties.
func parseSettings(xml []byte) map[string]string {
	settings := map[string]string{}
	for {
		property, rest, ok := bytes.Cut(xml, []byte("</property>"))
		if !ok {
			return settings
		}
		if name := element(property, "<name>", "</name>"); name != "" {
			settings[name] = element(property, "<value>", "</value>")
		}
		xml = rest
	}
}

func element(xml []byte, open, end string) string {
	_, rest, _ := bytes.Cut(xml, []byte(open))
	text, _, _ := bytes.Cut(rest, []byte(end))
	return html.UnescapeString(string(text))
}

// ShownSetting is a setting's value for a person: a script's command is decoded, and secrets are masked, since Hadoop
// saves most of them as they are.
func ShownSetting(name, value string) string {
	if conf.IsSecret(name) {
		return conf.Mask
	}
	if command, err := url.QueryUnescape(value); err == nil && strings.HasSuffix(name, ".streamprocessor") {
		value = command
	}
	return conf.MaskText(value)
}
