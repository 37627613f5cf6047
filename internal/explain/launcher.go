package explain

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// exitsAtOnce finds a program that starts only to report that what it should run is missing.
func exitsAtOnce(f Facts) finding {
	if f.Program == "" {
		return finding{}
	}
	interpreter, argument := shebang(f.Program)
	if isSystemEnv(interpreter) {
		if d := f.shebangThroughEnv(argument); d.found() {
			return d
		}
	}
	if interpreter != "" && inside(f.WorkDir, f.Program) {
		return finding{} // the user's own script, whatever its name
	}
	words := f.Args
	if isSystemEnv(f.Program) {
		if words = envCommand(words[1:]); words == nil {
			return finding{}
		}
		if f.onPath(words[0]) == "" {
			f.Args = words
			return missingProgram(f)
		}
	}
	script := f.scriptArgument(words)
	if script == "" || !isAbsent(f.inWorkDir(script)) || f.onPath(script) != "" { // bash also searches the PATH
		return finding{}
	}
	return f.missingFile(script)
}

func isSystemEnv(program string) bool { return program == "/usr/bin/env" || program == "/bin/env" }

func (f Facts) shebangThroughEnv(argument string) finding {
	words := []string{argument}
	if rest, split := strings.CutPrefix(argument, "-S"); split || runtime.GOOS != "linux" {
		if strings.ContainsAny(rest, `$\"'#`) {
			return finding{}
		}
		if words = strings.Fields(rest); !split {
			words = strings.FieldsFunc(rest, func(r rune) bool { return r == ' ' || r == '\t' })
		}
	}
	if words = envCommand(words); words == nil || words[0] == "" || f.onPath(words[0]) != "" {
		return finding{}
	}
	switch name := words[0]; {
	case strings.HasSuffix(name, "\r"):
		return windowsLines(f, f.Program)
	case strings.ContainsAny(name, " \t"):
		return because("the first line of %s gives env %q as the name of one program", f.Args[0], name).
			so("make it #!/usr/bin/env -S %s", shown(name))
	default:
		d := because("the first line of %s asks for %s, which is not on the PATH", f.Args[0], shown(name))
		return f.offerInterpreter(d, filepath.Base(name))
	}
}

// envCommand returns the command among env's arguments, or nil if they might change how it is found.
func envCommand(words []string) []string {
	for i, word := range words {
		if strings.HasPrefix(word, "-") || strings.HasPrefix(word, "PATH=") {
			return nil
		}
		if !strings.Contains(word, "=") {
			return words[i:]
		}
	}
	return nil
}

// scriptArgument returns the file that a known interpreter is told to run, or "" if that is not certain.
func (f Facts) scriptArgument(words []string) string {
	var harmless []string
	switch family(words[0]) {
	case "python", "pypy":
		harmless = []string{"-u", "-B", "-O", "-OO", "-E", "-s", "-S", "-I"}
	case "sh", "bash", "dash", "ksh", "zsh":
		harmless = []string{"-e", "-u", "-x", "-eu"}
	case "perl", "ruby":
		harmless = []string{"-w", "-n", "-p", "-l"}
	case "node":
		if len(words) > 1 && filepath.Ext(words[1]) != ".js" {
			return "" // node tries several endings
		}
	case "awk", "sed":
		// gawk has a search path of its own, and adds a missing .awk.
		if len(words) > 2 && words[1] == "-f" && strings.HasSuffix(words[2], "."+family(words[0])) && !f.mayFindLibrary(words[2]) {
			return words[2]
		}
		return ""
	default:
		return ""
	}
	for _, word := range words[1:] {
		if !slices.Contains(harmless, word) {
			if strings.HasPrefix(word, "-") || strings.HasPrefix(word, "+") {
				return ""
			}
			return word
		}
	}
	return ""
}

func (f Facts) mayFindLibrary(name string) bool {
	_, set := f.getenv("AWKPATH")
	return set || !isAbsent("/usr/share/awk/"+name) || !isAbsent("/usr/local/share/awk/"+name)
}
