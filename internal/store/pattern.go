package store

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// maxAlternatives bounds the paths that the braces of one pattern may stand for.
const maxAlternatives = 100_000

// HasWildcard reports whether Glob takes path for a pattern.
func HasWildcard(path string) bool {
	for i := 0; i < len(path); i++ {
		switch path[i] {
		case '\\':
			i++
		case '*', '?', '[', '{':
			return true
		}
	}
	return false
}

// NameMatcher compiles a pattern for one file name.
func NameMatcher(pattern string) (func(name string) bool, error) {
	compiled, err := compileElement(pattern)
	if err != nil {
		return nil, fmt.Errorf("illegal file pattern %s: %w", pattern, err)
	}
	return compiled.MatchString, nil
}

// Escape returns the pattern that stands for path alone.
func Escape(path string) string {
	return strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `{`, `\{`).Replace(path)
}

// Unescape returns the path that a pattern with no wildcard stands for.
func Unescape(element string) string {
	if !strings.Contains(element, `\`) {
		return element
	}
	var name strings.Builder
	for i := 0; i < len(element); i++ {
		if element[i] == '\\' && i+1 < len(element) {
			i++
		}
		name.WriteByte(element[i])
	}
	return name.String()
}

// compileElement turns the pattern for one name into a regular expression.
func compileElement(element string) (*regexp.Regexp, error) {
	var expr strings.Builder
	inSet, braces := false, 0
	for i := 0; i < len(element); i++ {
		part := element[i : i+1]
		switch c := element[i]; {
		case c == '\\':
			if i++; i == len(element) {
				return nil, errors.New("nothing follows the backslash")
			}
			if part = regexp.QuoteMeta(element[i : i+1]); part == "-" {
				part = `\-`
			}
		case inSet && c == '!' && strings.HasSuffix(expr.String(), "["):
			part = "^"
		case inSet:
			inSet = c != ']'
		case c == '[':
			inSet = true
		case c == '*':
			part = ".*"
		case c == '?':
			part = "."
		case c == '{':
			part = "(?:"
			braces++
		case c == ',' && braces > 0:
			part = "|"
		case c == '}' && braces > 0:
			part = ")"
			braces--
		default:
			part = regexp.QuoteMeta(part)
		}
		expr.WriteString(part)
	}
	switch {
	case inSet:
		return nil, errors.New("[ is not closed")
	case braces > 0:
		return nil, errors.New("{ is not closed")
	}
	return regexp.Compile(`(?s)^` + expr.String() + `$`)
}

// expandBraces multiplies out the braces that hold a slash. Other braces are matched against listings.
func expandBraces(pattern string) ([]string, error) {
	var expanded []string
	for todo := []string{pattern}; len(todo) > 0; {
		next := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		cuts := bracesWithSlash(next)
		if cuts == nil {
			expanded = append(expanded, next)
		}
		for i := 1; i < len(cuts); i++ {
			todo = append(todo, next[:cuts[0]]+next[cuts[i-1]+1:cuts[i]]+next[cuts[len(cuts)-1]+1:])
		}
		if len(expanded)+len(todo) > maxAlternatives {
			return nil, fmt.Errorf("illegal file pattern %s: its braces stand for more than %d paths", pattern, maxAlternatives)
		}
	}
	return expanded, nil
}

// bracesWithSlash finds the first outer pair of braces that holds a slash. It returns the positions of the opening
// brace, the pair's own commas and the closing brace.
func bracesWithSlash(pattern string) []int {
	var cuts []int
	depth := 0
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '{':
			if depth++; depth == 1 {
				cuts = append(cuts[:0], i)
			}
		case c == ',' && depth == 1:
			cuts = append(cuts, i)
		case c == '}' && depth > 0:
			if depth--; depth == 0 && strings.Contains(pattern[cuts[0]:i], "/") {
				return append(cuts, i)
			}
		}
	}
	return nil
}
