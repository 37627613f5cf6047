package job

import (
	"slices"
	"strings"

	"kozo/internal/conf"
	"kozo/internal/problem"
	"kozo/internal/show"
)

// commandLine is the words of a command, sorted by what they are.
type commandLine struct {
	face Face
	// values holds each option that was given; a flag has none.
	values map[string][]string
	// generic and others are the words of the generic options, and all the rest.
	generic, others []string
	// stray are words that belong to no option, and beforeStray is the word before the first of them.
	stray       []string
	beforeStray string
	// late is the first generic option that Hadoop would not take for one, with the kind of problem that it meets.
	late     string
	lateKind problem.Kind
}

func (l *commandLine) has(name string) bool {
	_, ok := l.values[name]
	return ok
}

// value returns an option's first value, which is the one that Hadoop heeds.
func (l *commandLine) value(name string) (string, bool) {
	if values := l.values[name]; len(values) > 0 {
		return values[0], true
	}
	return "", false
}

// lookup returns the option that word is, if any, and the value that follows an equals sign in it.
func (l *commandLine) lookup(word string) (found *option, attached []string) {
	bare, ok := strings.CutPrefix(word, "-")
	name, value, hasValue := strings.Cut(strings.TrimPrefix(bare, "-"), "=")
	i := slices.IndexFunc(options[:], func(o option) bool { return o.name == name })
	switch {
	case !ok || i < 0:
		return nil, nil
	case !hasValue:
		return &options[i], nil
	case options[i].arity != flag && (l.face == Native || options[i].own):
		return &options[i], []string{value}
	}
	return nil, nil
}

// countValues returns how many of the words after an option are its values.
func (l *commandLine) countValues(o *option, words []string) int {
	if o.arity == flag || len(words) == 0 {
		return 0
	}
	if next, _ := l.lookup(words[0]); next != nil && o.arity != verbatim {
		return 0
	}
	n := 1
	for o.arity == list && n < len(words) && !strings.HasPrefix(words[n], "-") {
		n++
	}
	return n
}

func scan(args []string, face Face) (*commandLine, error) {
	l := &commandLine{face: face, values: map[string][]string{}}
	// kind is what Hadoop makes of a word that it does not know here. After -input, it is an input that is missing.
	kind, pastGeneric := problem.Usage, false
	for i := 0; i < len(args); {
		word, n := args[i], 1
		if name, _, attached := conf.GenericOption(word); name != "" {
			if !attached && i+1 < len(args) {
				n = 2
			}
			if pastGeneric && l.late == "" {
				l.late, l.lateKind = word, kind
			}
			l.generic, i = append(l.generic, args[i:i+n]...), i+n
			continue
		}
		o, values := l.lookup(word)
		switch {
		case o != nil:
			if values == nil {
				n += l.countValues(o, args[i+1:])
				values = args[i+1 : i+n]
			}
			if len(values) == 0 && o.arity != flag {
				return nil, problem.New(problem.Usage, "Missing argument for option: %s", o.name)
			}
			l.add(o, values)
			pastGeneric = pastGeneric || face == Hadoop && !o.own
			if kind = problem.Usage; face == Hadoop && o.name == "input" {
				kind = problem.Launch
			}
		case len(word) > 1 && word[0] == '-':
			return nil, unrecognized(word, kind)
		default:
			if l.stray = append(l.stray, word); len(l.stray) == 1 && i > 0 {
				l.beforeStray = args[i-1]
			}
		}
		l.others, i = append(l.others, args[i:i+n]...), i+n
	}
	return l, l.check()
}

func (l *commandLine) add(o *option, values []string) {
	all := l.values[o.name]
	for _, value := range values {
		if o.arity != verbatim {
			value = conf.Unquote(value)
		}
		all = append(all, value)
	}
	l.values[o.name] = all
}

func (l *commandLine) check() error {
	if l.stray != nil {
		err := problem.New(problem.Usage, "Found %d unexpected arguments on the command line [%s]", len(l.stray), strings.Join(l.stray, ", "))
		before, stray := l.beforeStray, l.stray[0]
		switch {
		case strings.HasSuffix(before, ",") || strings.HasPrefix(stray, ","):
			return err.WithFix("A list has no spaces: write %s", show.Command(before+stray))
		case strings.TrimSpace(stray) == "" || stray == `\`:
			return err.WithFix("Look for a space after the backslash at the end of a line.")
		case strings.HasPrefix(stray, "–") || strings.HasPrefix(stray, "—"):
			return err.WithFix("%s starts with a long dash; type a plain hyphen.", show.Command(stray))
		case before == "":
			return err.WithFix("%s belongs to no option.", show.Command(stray))
		}
		return err.WithFix("%s follows %s but belongs to no option. Put quotes around a value with spaces, and commas in a list.",
			show.Command(stray), show.Command(before))
	}
	if l.late != "" {
		words := slices.Concat(l.generic, l.others)
		for i, word := range words {
			words[i] = show.Command(word)
		}
		return problem.New(l.lateKind, "Unrecognized option: %s", l.late).
			WithFix("Generic options must come before the streaming options: mapred streaming %s", strings.Join(words, " "))
	}
	return nil
}

func unrecognized(word string, kind problem.Kind) error {
	names := []string{"conf", "files", "archives", "libjars"}
	for _, o := range options {
		if len(o.name) > 2 {
			names = append(names, o.name)
		}
	}
	err := problem.New(kind, "Unrecognized option: %s", word)
	name, _, hasValue := strings.Cut(strings.TrimLeft(word, "-"), "=")
	near, ok := conf.Nearest(name, names)
	switch {
	case ok && hasValue && near == name:
		return err.WithFix("-%s takes no equals sign.", near)
	case ok:
		return err.WithFix("Did you mean -%s?", near)
	}
	return err.WithFix("Try -help for more information")
}
