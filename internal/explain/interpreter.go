package explain

import (
	"path/filepath"
	"regexp"
	"strings"

	"kozo/internal/job"
	"kozo/internal/show"
)

const findTheLine = "make the script cope with such a line; kozo replay --find names the one that causes this"

// match returns the groups of the last match, or nil. Patterns are compiled here, since only a failure needs them.
func match(text, pattern string) []string {
	all := regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1)
	if all == nil {
		return nil
	}
	return all[len(all)-1]
}

func quoteMeta(text string) string { return regexp.QuoteMeta(strings.ToValidUTF8(text, "\ufffd")) }

func lastLine(text string) string {
	text = strings.TrimRight(text, "\r\n ")
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// badRecord is the fix for an error that input of an unexpected shape causes.
func (f Facts) badRecord() string {
	if f.Role == job.Mapper {
		return findTheLine
	}
	return "check that the script expects what the mapper prints: a key, a tab and the rest; kozo try shows each stage's lines"
}

// missingModule explains an import that failed. Its files are the names under which it might be the user's own.
func (f Facts) missingModule(language, module, install string, files ...string) finding {
	for _, file := range files {
		if d := f.unshipped(file); d.found() {
			return d
		}
	}
	return because("%s cannot find the module %s", language, shown(module)).so("%s", install)
}

func pythonError(f Facts) finding {
	if m := match(f.Stderr, `can't open file '(.+)': \[Errno 2\]`); m != nil {
		return f.absentFile(m[1])
	}
	if m := match(lastLine(f.Stderr), `^(?:\S*python[\d.]*|ModuleNotFoundError|ImportError): No module named '?([\w.]+)'?`); m != nil {
		top, _, _ := strings.Cut(m[1], ".")
		path := strings.ReplaceAll(m[1], ".", "/")
		if modern := python3Name(top); modern != "" {
			return because("the script imports %s, which only Python 2 has", top).so("use %s, or run the script with Python 2", modern)
		}
		return f.missingModule("Python", m[1], "install its package for the Python that runs the "+string(f.Role)+
			", or ship a virtualenv with -archives", path+".py", path)
	}
	// The exception is the first line that is not indented after the last frame.
	m := match(f.Stderr, `(?m)^  File "(.+)", line (\d+).*\n(?:[ \t].*\n)*([A-Za-z_][\w.]*)(?:: (.*))?$`)
	if m == nil {
		return finding{}
	}
	file, line, class, message := m[1], m[2], m[3], m[4]
	if own := match(f.Stderr, `(?m)^  File "((?:`+quoteMeta(f.WorkDir)+`/|[^/<]).*)", line (\d+)`); own != nil && f.WorkDir != "" {
		file, line = own[1], own[2]
	}
	d := because("Python raised %s at line %s of %s", class, line, shown(f.relative(file)))
	if message != "" {
		d.cause += ": " + shown(message)
	}
	quoted := ""
	if q := match(message, `: '(.+)'$|^'(.+)'$`); q != nil {
		quoted = q[1] + q[2]
	}
	switch {
	case match(class+": "+message, `^SyntaxError: (Missing parentheses in call to|multiple exception types must be parenthesized)|`+
		`^NameError: name '(xrange|unicode|raw_input|long|basestring|unichr|reload)' is not|`+
		`^AttributeError: .* no attribute '(iteritems|iterkeys|itervalues|has_key|maxint|setdefaultencoding)'`) != nil:
		d.cause = "the script is written for Python 2, and ran under Python 3: " + d.cause
		return d.so("port it to Python 3, starting with that line, or run it with Python 2")
	case class == "SyntaxError", class == "IndentationError", class == "TabError":
		return d.so("correct that line")
	case class == "UnicodeDecodeError" && strings.HasPrefix(message, "'utf-8'"):
		return d.so("the text is not UTF-8: for stdin add -cmdenv PYTHONIOENCODING=utf-8:surrogateescape, which lets odd bytes through; for a file give open() its encoding")
	case class == "UnicodeDecodeError", class == "UnicodeEncodeError":
		if match(message, `^'(ascii|latin-1|charmap)'`) != nil {
			return d.so("if the locale chose that codec, add -cmdenv PYTHONIOENCODING=utf-8 -cmdenv LC_ALL=C.UTF-8")
		}
	case strings.HasPrefix(message, "[Errno 2]") && quoted != "":
		if missing := f.unshipped(f.relative(quoted)); missing.found() {
			return missing
		}
		return d.so("check the name; a task runs in a folder of its own, so ship the files that it reads with -file")
	case strings.HasPrefix(message, "[Errno 13]") && quoted != "":
		d.fix = f.denied(quoted).fix
	case class == "KeyError" && quoted != "" && match(m[0], `File "(<frozen os>|.*/os\.py)", line \d+, in __getitem__`) != nil:
		return unsetVariable(quoted)
	case f.NoInput:
	case class == "IndexError", strings.HasSuffix(class, "JSONDecodeError"),
		class == "ValueError" && match(message, `values? to unpack|invalid literal|could not convert|does not match format`) != nil:
		d.cause += "; an input line probably lacks the form that the script expects"
		d.fix = f.badRecord()
	}
	return d
}

func python3Name(module string) string {
	return map[string]string{
		"cPickle": "pickle", "cStringIO": "io", "StringIO": "io", "urllib2": "urllib.request", "urlparse": "urllib.parse",
		"ConfigParser": "configparser", "Queue": "queue", "HTMLParser": "html.parser", "httplib": "http.client",
	}[module]
}

func perlError(f Facts) finding {
	if m := match(f.Stderr, `Can't locate (\S+) in @INC`); m != nil {
		if exists(f.inWorkDir(m[1])) {
			return because("Perl does not look for %s in the working folder", shown(m[1])).so("add -cmdenv PERL5LIB=.")
		}
		module := strings.ReplaceAll(strings.TrimSuffix(m[1], ".pm"), "/", "::")
		return f.missingModule("Perl", module, "install it: cpan "+show.Command(module), m[1])
	}
	if m := match(f.Stderr, `Can't open perl script "(.+)": No such file`); m != nil {
		return f.absentFile(m[1])
	}
	if m := match(f.Stderr, `(?m)^(syntax error|Global symbol .*?) at (.+?) line (\d+)`); m != nil {
		return because("Perl cannot compile line %s of %s: %s", m[3], shown(f.relative(m[2])), shown(m[1])).so("correct that line")
	}
	// A warning looks the same, but die exits with 255 or errno.
	m := match(lastLine(f.Stderr), `^(.+) at (.+?) line (\d+)(?:, <(?:STDIN)?> line (\d+)|, <.*> \w+ \d+)?\.$`)
	if m == nil || match(m[1], `^(Use of uninitialized|Argument .* isn't numeric|Wide character)`) != nil {
		return finding{}
	}
	d := because("Perl stopped at line %s of %s: %s", m[3], shown(f.relative(m[2])), shown(m[1]))
	if strings.Contains(m[1], "No such file or directory") {
		for word := range strings.FieldsSeq(m[1]) {
			if missing := f.unshipped(strings.Trim(word, `'":,<`)); missing.found() {
				return missing
			}
		}
		return d.so("a task runs in a folder of its own, so ship the files that it reads with -file")
	}
	if m[4] != "" {
		d.cause += ", on line " + m[4] + " of the task's input"
		d.fix = f.badRecord()
	}
	return d
}

func rubyError(f Facts) finding {
	if m := match(f.Stderr, `cannot load such file -- (\S+) \(LoadError\)`); m != nil {
		return f.missingModule("Ruby", f.relative(m[1]), "install its gem, or ship its file with -file", f.relative(m[1])+".rb")
	}
	if m := match(f.Stderr, `No such file or directory (?:@ \w+ )?--? (.+) \((?:Errno::ENOENT|LoadError)\)`); m != nil {
		return f.absentFile(m[1])
	}
	m := match(f.Stderr, `(?m)^(\S.*?):(\d+):in .+?': (.*) \(([A-Z][\w:]*)\)$`)
	if m == nil {
		return finding{}
	}
	d := because("Ruby raised %s at line %s of %s: %s", m[4], m[2], shown(f.relative(m[1])), shown(m[3]))
	switch {
	case strings.Contains(m[3], "invalid byte sequence in US-ASCII"):
		return d.so("the locale is not UTF-8: add -cmdenv LC_ALL=C.UTF-8")
	case strings.Contains(m[3], "invalid byte sequence"):
		return d.so("the input is not UTF-8: call scrub on each line, or read bytes with STDIN.binmode")
	case strings.Contains(m[3], "for nil") && !f.NoInput:
		d.fix = f.badRecord()
	}
	return d
}

func nodeError(f Facts) finding {
	if m := match(f.Stderr, `Error.*: Cannot find (?:module|package) '(.+?)'`); m != nil {
		name := f.relative(m[1])
		return f.missingModule("Node", name, "ship its file with -file, or install it and add -files node_modules",
			name, name+".js", filepath.Join("node_modules", name))
	}
	if m := match(f.Stderr, `Error: ENOENT: no such file or directory, \w+ '(.+)'`); m != nil {
		return f.absentFile(m[1])
	}
	m := match(f.Stderr, `(?m)^(\w*Error)(?: \[\w+\])?: (.*)\n    at .*:\d+:\d+|^(\w*Error): (.*)\n    at JSON\.parse`)
	if m == nil {
		return finding{}
	}
	d := because("Node threw %s: %s", m[1]+m[3], shown(m[2]+m[4]))
	if !f.NoInput && (m[3] != "" || strings.Contains(m[2], "of undefined")) {
		d.fix = f.badRecord()
	}
	return d
}

func awkError(f Facts) finding {
	const awk = `(?m)^(?:\S*/)?[gmn]?awk: `
	if m := match(f.Stderr, awk+`.*(?:cannot|can't) open (?:source file |file )?["`+"`"+`]?([^\s"']+)`); m != nil {
		return f.absentFile(m[1])
	}
	if m := match(f.Stderr, awk+`.*function \W?(asorti?|gensub|patsplit|strftime|systime)\W? (?:never|not) defined`); m != nil {
		return because("this awk lacks gawk's function %s", m[1]).so("run the program with gawk")
	}
	if m := match(f.Stderr, awk+`(.*(?:syntax error|missing [})] near|unexpected newline|runaway string).*)`); m != nil {
		d := because("awk cannot parse its program: %s", shown(strings.Join(strings.Fields(m[1]), " ")))
		if family(f.Args[0]) != "awk" {
			return d.so("correct the program")
		}
		return d.so("check that it arrived whole, or put it in a file for awk -f: the command's words were %q", f.Args)
	}
	if m := match(f.Stderr, awk+`.*(division by zero)`); m != nil {
		return because("awk stopped at a %s", m[1]).so("test the divisor first")
	}
	return finding{}
}
