package workdir

import (
	"path"
	"strings"
	"unicode"
)

// A mention is text that may be a file's relative name.
type mention struct {
	name string
	// run is set where the context says that the file is a script.
	run bool
}

// mentions gathers them without repeats. It errs towards too many, since a name that is no file costs one look-up.
type mentions struct {
	list []mention
	seen map[mention]bool
}

func (m *mentions) add(name string, run bool) {
	// A leading slash may follow a folder that the script works out: dirname(__file__) + "/stop.txt".
	next := mention{strings.TrimLeft(name, "/"), run}
	if next.name == "" || len(name) > 1024 || m.seen[next] {
		return
	}
	if m.seen == nil {
		m.seen = map[mention]bool{}
	}
	m.seen[next] = true
	m.list = append(m.list, next)
}

func mentionsInCommand(args []string) []mention {
	var m mentions
	awaitsScript := true
	for i, arg := range args {
		if !path.IsAbs(arg) {
			m.add(arg, awaitsScript)
		}
		awaitsScript = runsNextWord(arg) || awaitsScript && strings.HasPrefix(arg, "-")
		if i > 0 && args[i-1] == "-m" {
			m.module(arg)
			m.add(strings.ReplaceAll(arg, ".", "/")+"/__main__.py", true)
		}
		if !path.IsAbs(arg) || strings.Contains(arg, " ") {
			m.text(arg, "")
		}
	}
	return m.list
}

func mentionsInScript(name, text string) []mention {
	extension := path.Ext(name)
	if first, _, _ := strings.Cut(text, "\n"); strings.HasPrefix(first, "#!") && strings.Contains(first, "python") {
		extension = ".py"
	}
	var m mentions
	m.text(strings.TrimPrefix(text, "\ufeff"), extension)
	return m.list
}

func (m *mentions) text(text, extension string) {
	for rest := text; rest != ""; {
		line, after, _ := strings.Cut(rest, "\n")
		if trimmed := strings.TrimSpace(line); !strings.HasPrefix(trimmed, "#") || strings.HasPrefix(trimmed, "#!") {
			if strings.Contains(line, "import") {
				m.imports(line, after)
			}
			m.line(line, extension)
		}
		rest = after
	}
}

func (m *mentions) line(line, extension string) {
	if extension == ".py" && !strings.HasPrefix(line, "#!") {
		// Python's own words name no file, and "for line in data" must not ship an input called in or data.
		if first, last := strings.IndexAny(line, `'"`), strings.LastIndexAny(line, `'"`); first >= 0 {
			if first < last {
				line = line[first : last+1]
			}
		} else if !strings.Contains(line, "/") {
			return
		}
	}
	for _, quote := range []string{`'`, `"`} {
		for i, quoted := range strings.Split(line, quote) {
			if i%2 == 0 {
				continue
			}
			m.add(quoted, false)
			if extension == ".js" || extension == ".rb" { // require leaves the extension out
				m.add(quoted+extension, true)
			}
		}
	}
	trimmed := strings.TrimSpace(line)
	previous, sourcing := "", strings.HasPrefix(trimmed, ". ") || strings.HasPrefix(trimmed, "source ")
	for word := range strings.FieldsFuncSeq(line, endsWord) {
		if word[0] == '$' {
			_, word, _ = strings.Cut(word, "/") // $here/stop.txt
		}
		if word != "in" || !strings.Contains(line, "for") && !strings.Contains(line, "case") {
			m.add(word, sourcing || runsNextWord(previous))
		}
		switch previous {
		case "-m":
			m.module(word)
		case "use":
			m.add(word+".pm", true)
		}
		previous = word
	}
}

func endsWord(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune("\"'`()[]{}<>|&;,=:!*?\\", r)
}

// imports reads the Python import statements in a line. A list in brackets goes on into the text after it.
func (m *mentions) imports(line, after string) {
	line, _, _ = strings.Cut(line, "#")
	if trimmed := strings.TrimSpace(line); strings.Contains(line, "(") && !strings.Contains(line, ")") {
		more, _, _ := strings.Cut(after[:min(len(after), 4096)], ")")
		line += more
	} else if strings.HasSuffix(trimmed, `\`) {
		more, _, _ := strings.Cut(after, "\n")
		line += more
	}
	for statement := range strings.SplitSeq(line, ";") {
		from, previous, importing := "", "", false
		for word := range strings.FieldsFuncSeq(statement, endsWord) {
			switch {
			case word == "import", word == "import_module", word == "importlib.import_module", word == "__import__":
				importing = true
			case previous == "from" && !importing:
				from = strings.TrimSuffix(word, ".") + "."
			case importing && word != "as" && previous != "as":
				m.module(from + word)
			}
			previous = word
		}
		if importing && from != "" {
			m.module(from + "__init__") // for "import *"
		}
	}
}

// module adds the files that Python may load for a dotted name, with those of the packages above it.
func (m *mentions) module(dotted string) {
	name := strings.TrimLeft(dotted, ".")
	file := strings.Repeat("../", max(len(dotted)-len(name)-1, 0))
	for part := range strings.SplitSeq(name, ".") {
		file += part
		m.add(file+".py", true)
		file += "/"
		m.add(file+"__init__.py", true)
	}
}

func runsNextWord(word string) bool {
	switch strings.TrimRight(path.Base(word), "0123456789.") {
	case "sh", "bash", "dash", "ksh", "zsh", "source", "exec", "-f", "python", "pypy", "perl", "ruby", "node", "php", "lua", "Rscript":
		return true
	}
	return word == "."
}

func hasScriptExtension(name string) bool {
	switch path.Ext(name) {
	case ".py", ".sh", ".bash", ".pl", ".pm", ".rb", ".awk", ".sed", ".js", ".mjs", ".cjs", ".php", ".lua", ".R", ".r", ".jl", ".tcl":
		return true
	}
	return false
}
