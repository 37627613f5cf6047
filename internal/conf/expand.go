package conf

import (
	"maps"
	"os"
	"os/user"
	"slices"
	"strings"

	"kozo/internal/problem"
)

// maxSubstitutions is Hadoop's bound on the variables of one value, and what ends a loop among them.
const maxSubstitutions = 20

// CheckVariables reports a property whose variables cannot be expanded. Get returns such a value as written.
func (c *Conf) CheckVariables() error {
	for _, name := range slices.Sorted(maps.Keys(c.properties)) {
		if _, ok := expand(c.properties[name].value, c.variable); !ok {
			return problem.New(problem.Failure, "property %s needs more than %d ${...} substitutions", name, maxSubstitutions).
				WithFix("Check that its variables do not refer to each other in a circle.")
		}
	}
	return nil
}

// expand replaces ${name} from the left, and stops at the first name that has no value.
// A value that refers to itself is left as it is.
func expand(text string, variable func(name string) (string, bool)) (string, bool) {
	expanded := text
	for range maxSubstitutions + 1 {
		start, end := findVariable(expanded)
		if start < 0 {
			return expanded, true
		}
		value, ok := variable(expanded[start+len("${") : end-len("}")])
		if !ok {
			return expanded, true
		}
		if strings.Contains(value, expanded[start:end]) {
			return text, true
		}
		expanded = expanded[:start] + value + expanded[end:]
	}
	return text, false
}

// findVariable locates the first ${name} whose name has no space or dollar sign. Without one, start is negative.
func findVariable(text string) (start, end int) {
	for from := 0; ; from = end {
		open := strings.Index(text[from:], "${")
		if open < 0 {
			return -1, -1
		}
		start = from + open
		length := strings.IndexAny(text[start+2:], "} $")
		if length < 0 {
			return -1, -1
		}
		end = start + 2 + length
		if length > 0 && text[end] == '}' {
			return start, end + 1
		}
	}
}

func (c *Conf) variable(name string) (string, bool) {
	if value, ok := c.outside(name); ok {
		return value, true
	}
	p, ok := c.properties[Current(name)]
	return p.value, ok
}

func processVariable(name string) (string, bool) {
	if reference, ok := strings.CutPrefix(name, "env."); ok {
		return environmentVariable(reference)
	}
	return systemProperty(name)
}

// environmentVariable reads NAME, NAME-fallback or NAME:-fallback as a shell does.
func environmentVariable(reference string) (string, bool) {
	name, fallback, hasFallback := strings.Cut(reference, "-")
	if !hasFallback {
		return os.LookupEnv(name)
	}
	name, emptyIsUnset := strings.CutSuffix(name, ":")
	if value, ok := os.LookupEnv(name); ok && (value != "" || !emptyIsUnset) {
		return value, true
	}
	return fallback, true
}

// systemProperty gives those of Java's system properties that mean something without Java.
func systemProperty(name string) (string, bool) {
	switch name {
	case "user.name":
		if u, err := user.Current(); err == nil {
			return u.Username, true
		}
	case "user.home":
		home, err := os.UserHomeDir()
		return home, err == nil
	case "user.dir":
		dir, err := os.Getwd()
		return dir, err == nil
	case "java.io.tmpdir":
		return "/tmp", true
	case "file.separator":
		return "/", true
	case "path.separator":
		return ":", true
	case "line.separator":
		return "\n", true
	}
	return "", false
}
