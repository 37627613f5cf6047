package explain

import (
	"slices"
	"strings"

	"kozo/internal/show"
)

// operator returns the first word of the command that only a shell would understand, unless it was quoted.
func (f Facts) operator() string {
	for _, word := range f.Args {
		quoted := strings.Contains(f.Command, "'"+word+"'") || strings.Contains(f.Command, `"`+word+`"`)
		if !quoted && match(word, `^(\|\|?|&&|;|\|[\w./]+|\d?>>?(&\d|[\w./]*)|<[\w./]*|[\w./-]+;)$`) != nil {
			return word
		}
	}
	return ""
}

// strayOperator is shellSyntax where the program complained of the very word.
func strayOperator(f Facts) finding {
	if word := f.operator(); word != "" && match(f.Stderr, `(['‘"]|: |read |open )`+quoteMeta(word)+`(['’":]| \()`) != nil {
		return shellSyntax(f)
	}
	return finding{}
}

func shellSyntax(f Facts) finding {
	word := f.operator()
	if word == "" {
		return finding{}
	}
	return because("no shell reads the command, so %s got %q as an argument: the words were %q", f.Args[0], word, f.Args).
		so("%s", f.throughShell(f.command()))
}

// shellFirstWord explains a first word that means something to a shell and is no program.
func shellFirstWord(f Facts) finding {
	word := f.Args[0]
	switch {
	case match(word, `^\w+=`) != nil:
		return because("no shell reads the command, so %s was taken for the program", shown(word)).
			so("set the variable with -cmdenv %s", show.Command(word))
	case len(f.Args) == 1 && strings.Contains(word, " ") && !exists(from(f.CallerDir, word)):
		return because("the whole command is in quotes, so %q was taken for the name of one program", word).
			so("use %s", f.withCommand(word))
	case strings.ContainsAny(word, "|;<>$(`") || strings.HasPrefix(word, "~"),
		slices.Contains([]string{"cd", "export", "source", ".", "exec", "set", "for", "while", "if", "ulimit", "{"}, word):
		return because("no shell reads the command, so %s was taken for the program: the words were %q", shown(word), f.Args).
			so("%s", f.throughShell(f.command()))
	}
	return finding{}
}

// throughShell minds that Hadoop's quotes neither nest nor escape.
func (f Facts) throughShell(command string) string {
	for _, quote := range []string{`'`, `"`} {
		if !strings.Contains(command, quote) {
			return "use " + f.withCommand("sh -c "+quote+command+quote)
		}
	}
	return "put the command in a shell script, since sh -c cannot take both kinds of quote here"
}

// shellError reads the complaints of sh and bash.
func shellError(f Facts) finding {
	const place = `(?m)^(\S.*?): (?:line )?(\d+): (?:exec: )?`
	if m := match(f.Stderr, `(?m)^(?:\S.*?: (?:line )?\d+|\S*sh): (?:exec: )?(.+?): (?:command not found|not found|No such file or directory)$`); m != nil && f.ExitCode == 127 {
		return f.missingCommand(m[1])
	}
	if m := match(f.Stderr, place+`(.+?): Permission denied$`); m != nil && f.ExitCode == 126 {
		return because("%s is not executable", shown(m[3])).so("chmod +x %s", f.original(m[3]))
	}
	if m := match(f.Stderr, place+`(?:cannot create )?(.+?): Permission denied$`); m != nil {
		return f.denied(m[3])
	}
	if m := match(f.Stderr, place+`(?:\.: )?cannot open (.+?): No such file`); m != nil {
		return f.missingFile(m[3])
	}
	if m := match(f.Stderr, place+`(Syntax error: "\(" unexpected|Syntax error: redirection unexpected|Bad substitution|set: Illegal option -o pipefail|(?:\[\[|source): not found)`); m != nil {
		return because("sh does not understand line %s of %s: %s", m[2], f.relative(m[1]), m[3]).
			so("if the script was written for bash, run it with bash or start it with #!/usr/bin/env bash")
	}
	if m := match(f.Stderr, place+`([Ss]yntax error.*)`); m != nil {
		return because("%s has a syntax error at line %s: %s", f.relative(m[1]), m[2], shown(m[3])).so("correct that line")
	}
	if m := match(f.Stderr, place+`(\w+): (?:unbound variable|parameter not set)`); m != nil {
		return unsetVariable(m[3])
	}
	return finding{}
}

func (f Facts) missingCommand(name string) finding {
	if name == "source" || name == "[[" {
		return because("sh does not know bash's %s", name).so("run the script with bash, or start it with #!/usr/bin/env bash")
	}
	if path := f.inWorkDir(name); exists(path) {
		if !strings.Contains(name, "/") {
			return because("the shell does not look for %s in the working folder", shown(name)).so("call it as ./%s", shown(name))
		}
		f.Args, f.Program = []string{name}, path
		return cannotStart(f)
	}
	if strings.Contains(name, "/") {
		return f.missingFile(name)
	}
	d := because("the %s runs %s, which is not on the PATH", f.Role, shown(name))
	if other, path := f.installedAs(name); other != "" && other != name {
		return d.so("%s is installed at %s: call that instead%s", other, path, portingNote(name))
	}
	return d.so("check the spelling, install it, or add its folder with -cmdenv PATH=...")
}

func unsetVariable(name string) finding {
	return because("the variable %s is not set in the script's environment", shown(name)).so("pass it with -cmdenv %s=VALUE", shown(name))
}

// denied explains a refusal to open a file, if it is one of the task's own.
func (f Facts) denied(name string) finding {
	if path := f.inWorkDir(name); !inside(f.WorkDir, path) || !exists(path) {
		return finding{}
	}
	return because("the %s tried to write to %s, and shipped files are read-only", f.Role, shown(f.relative(name))).
		so("write to a file with another name")
}

// toolError reads the last words of programs such as cat and grep.
func toolError(f Facts) finding {
	last := lastLine(f.Stderr)
	if m := match(last, `error while loading shared libraries: (\S+):`); m != nil {
		return because("the library %s is missing", shown(m[1])).so("install it, or ship it with -file and add -cmdenv LD_LIBRARY_PATH=.")
	}
	if m := match(last, `^\S+: (?:(?:line )?\d+: )?(?:can't read |cannot read: |cannot open |couldn't open file )?['‘]?([^:]+?)['’]?(?: for reading)?: No such file or directory$`); m != nil {
		return f.absentFile(m[1])
	}
	if strings.Contains(last, "No space left on device") {
		return because("the %s filled a disk", f.Role).so("free some space, or move the working folders with --scratch")
	}
	return finding{}
}

// absentFile is missingFile for a name that was read from stderr, and so needs checking.
func (f Facts) absentFile(name string) finding {
	if exists(f.inWorkDir(name)) {
		return finding{}
	}
	return f.missingFile(name)
}
