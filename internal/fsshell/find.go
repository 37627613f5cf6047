package fsshell

import (
	"errors"
	"slices"
	"strings"

	"kozo/internal/store"
)

func (sh *shell) find(args []string) error {
	expression := len(args)
	if i := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") }); i >= 0 {
		expression = i
	}
	matches, end, err := parseFind(args[expression:])
	if err != nil {
		return err
	}
	if args = args[:expression]; len(args) == 0 {
		args = []string{"."}
	}
	sh.eachBelow(args, true, func(it item) error {
		if !slices.ContainsFunc(matches, func(match func(string) bool) bool { return !match(it.Name()) }) {
			sh.printf("%s%s", it.name, end)
		}
		return nil
	})
	return nil
}

// parseFind returns the tests that a name must all pass, and what follows each path.
func parseFind(words []string) (matches []func(name string) bool, end string, err error) {
	end = "\n"
	for ; len(words) > 0; words = words[1:] {
		switch word := words[0]; {
		case word == "-print" || word == "-a" || word == "-and":
		case word == "-print0":
			end = "\x00"
		case (word == "-name" || word == "-iname") && len(words) > 1:
			fold := func(text string) string { return text }
			if word == "-iname" {
				fold = strings.ToLower
			}
			words = words[1:]
			match, err := store.NameMatcher(fold(words[0]))
			if err != nil {
				return nil, "", err
			}
			matches = append(matches, func(name string) bool { return match(fold(name)) })
		default:
			return nil, "", errors.New("Unexpected argument: " + word)
		}
	}
	return matches, end, nil
}
