package job

import "strings"

// splitCommand divides a command as Hadoop Streaming does, which is not as a shell does. Spaces part words. So do
// quotes, even within a word; they protect spaces and the other kind of quote. Nothing is escaped or expanded, and
// there are no empty words.
func splitCommand(command string) []string {
	var words []string
	for command != "" {
		var word string
		if first := command[:1]; first == "'" || first == `"` {
			word, command, _ = strings.Cut(command[1:], first)
		} else if end := strings.IndexAny(command, ` '"`); end >= 0 {
			word, command = command[:end], strings.TrimPrefix(command[end:], " ")
		} else {
			word, command = command, ""
		}
		if word != "" {
			words = append(words, word)
		}
	}
	return words
}

// splitOutsideBraces divides a list of globs at the commas that are not part of one.
func splitOutsideBraces(list string) []string {
	var items []string
	start, depth, inGlob := 0, 0, false
	for i := range len(list) {
		switch list[i] {
		case '{':
			depth, inGlob = depth+1, true
		case '}':
			depth--
			inGlob = inGlob && depth != 0
		case ',':
			if !inGlob {
				items, start = append(items, list[start:i]), i+1
			}
		}
	}
	return append(items, list[start:])
}

// joinEscaped makes one property of paths, with a backslash before each comma and backslash in them.
func joinEscaped(paths []string) string {
	escaped := make([]string, len(paths))
	for i, path := range paths {
		escaped[i] = strings.ReplaceAll(strings.ReplaceAll(path, `\`, `\\`), ",", `\,`)
	}
	return strings.Join(escaped, ",")
}

// splitEscaped undoes joinEscaped.
func splitEscaped(list string) []string {
	if list == "" {
		return nil
	}
	var paths []string
	var path []byte
	for i := 0; i < len(list); i++ {
		switch {
		case list[i] == ',':
			paths, path = append(paths, string(path)), path[:0]
			continue
		case list[i] == '\\' && i+1 < len(list):
			i++
		}
		path = append(path, list[i])
	}
	return append(paths, string(path))
}
