package explain

import (
	"path/filepath"
	"runtime"
	"strings"
)

// wrongReader explains a file that the system could not start, and that /bin/sh therefore read.
func wrongReader(f Facts) finding {
	start := head(f.Program)
	switch {
	case start == "" || strings.HasPrefix(start, "#!"):
		return finding{}
	case strings.HasPrefix(start, "\ufeff#!"):
		return because("%s starts with a byte order mark, which hides its #! line, so /bin/sh read it", f.Args[0]).
			so(removeMark, f.original(f.Program))
	case strings.Contains(start, "\x00"):
		if !isForeign(start) || !f.shellComplained() && f.ExitCode != 126 {
			return finding{}
		}
		return because("%s is not a program for this system (%s/%s)", f.Args[0], runtime.GOOS, runtime.GOARCH).so("build it on this machine")
	case match(start, `\A\s+#!|\A#\s+!/|\A!#?/`) != nil && f.shellComplained():
		return because("the #! of %s is not the first two bytes of the file, so /bin/sh read it", f.Args[0]).
			so("make the file start with #!, with no blank line or space before or between them")
	}
	language := map[string]string{".py": "python3", ".pl": "perl", ".rb": "ruby", ".js": "node", ".R": "Rscript"}[filepath.Ext(f.Program)]
	if language == "" && match(start, `(?m)^(import [\w., ]+|from [\w.]+ import .*)\r?$`) != nil {
		language = "python3"
	}
	if language == "" || !f.shellComplained() {
		return finding{}
	}
	return because("%s has no #! line, so /bin/sh read it as a shell script", f.Args[0]).
		so("make its first line #!/usr/bin/env %s, or use %s", language, f.withCommand(language+" "+f.command()))
}

// isForeign reports whether the start of a file is that of a binary for another system or processor.
func isForeign(start string) bool {
	if strings.HasPrefix(start, "\x7fELF") && len(start) > 18 {
		machine, known := map[string]byte{"amd64": 62, "arm64": 183}[runtime.GOARCH]
		return runtime.GOOS == "darwin" || known && start[18] != machine
	}
	machO := strings.HasPrefix(start, "\xcf\xfa\xed\xfe") || strings.HasPrefix(start, "\xca\xfe\xba\xbe")
	return strings.HasPrefix(start, "MZ") || machO && runtime.GOOS != "darwin"
}

func (f Facts) shellComplained() bool {
	return match(f.Stderr, quoteMeta(filepath.Base(f.Program))+`: (line )?\d+: `) != nil
}

// carriageReturns blames Windows line ends only where a shell read them and stumbled.
func carriageReturns(f Facts) finding {
	script, reader := f.Program, "sh"
	if argument := f.scriptArgument(f.Args); argument != "" {
		script, reader = f.inWorkDir(argument), f.Args[0]
	} else if interpreter, argument := shebang(f.Program); interpreter != "" {
		reader = interpreter + " " + argument
	}
	start := head(script)
	if !strings.Contains(start, "\r\n") || strings.Contains(start, "\x00") {
		return finding{}
	}
	if match(reader, `(^|[/ ])(ba|da|k|z)?sh\b`) == nil || match(f.Stderr, `\r|\\r'|(?i:syntax error|illegal option)`) == nil {
		return finding{}
	}
	return windowsLines(f, script)
}

func windowsLines(f Facts, script string) finding {
	line, _, _ := strings.Cut(head(script), "\n")
	return because("%s has Windows line ends (CRLF): its first line is %q", f.relative(script), line).
		so(`remove them: perl -pi -e 's/\r$//' %s`, f.original(script))
}
