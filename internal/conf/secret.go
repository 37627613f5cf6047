package conf

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Mask stands in for a secret.
const Mask = "<redacted>"

// IsSecret reports whether the name of a property, a variable or an option suggests that its value is a secret.
func IsSecret(name string) bool {
	name = strings.ToLower(name)
	words := strings.FieldsFunc(name, func(r rune) bool { return r < 'a' || r > 'z' })
	if len(words) == 0 || name == "pwd" {
		return false
	}
	last, joined := words[len(words)-1], strings.Join(words, "")
	switch last {
	case "file", "path", "dir", "provider", "class", "enabled", "length":
		return false // It says where or how a secret is kept.
	case "pwd":
		return true
	}
	inName := func(part string) bool { return strings.Contains(joined, part) }
	endsName := func(part string) bool { return strings.HasSuffix(joined, part) }
	return slices.ContainsFunc([]string{
		"password", "passwd", "passphrase", "secret", "apikey", "accesskey", "privatekey", "accountkey", "azuresas",
	}, inName) || slices.ContainsFunc([]string{
		"token", "credential", "credentials", "encryptionkey", "signingkey", "authkey", "licensekey", "authorization",
		"storepass", "keypass", "dbpass",
	}, endsName)
}

// Masked returns every property under its current name, with the secrets in it replaced by Mask.
func (c *Conf) Masked() map[string]string {
	masked := make(map[string]string, len(c.properties))
	for name, p := range c.properties {
		value, _ := expand(p.value, c.publicVariable)
		switch {
		case IsSecret(name):
			value = Mask
		case strings.HasSuffix(name, ".streamprocessor"):
			if command, err := url.QueryUnescape(value); err == nil && MaskText(command) != command {
				value = url.QueryEscape(MaskText(command))
			}
		default:
			value = MaskText(value)
		}
		masked[name] = value
	}
	return masked
}

func (c *Conf) publicVariable(name string) (string, bool) {
	value, ok := c.variable(name)
	if name, _, _ = strings.Cut(name, ":-"); ok && IsSecret(strings.TrimPrefix(name, "env.")) {
		return Mask, true
	}
	return value, ok
}

var (
	uriPassword = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(://[^\s/:@,]*:)(?:[^\s/,]*[^\s\d/,][^\s,]*|\d+)@`) })
	// assignedName matches "NAME=" and "--NAME ".
	assignedName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w.-]+=|\B--[\w.-]+ +`) })
)

// MaskText hides the secrets in a command, a path or a list of variables: the password in a URI, and the value after
// NAME= or --NAME where NAME suggests one.
func MaskText(text string) string {
	if strings.Contains(text, "@") {
		text = uriPassword().ReplaceAllString(text, "${1}"+Mask+"@")
	}
	if !strings.Contains(text, "=") && !strings.Contains(text, "--") {
		return text
	}
	var masked strings.Builder
	done := 0
	for _, match := range assignedName().FindAllStringIndex(text, -1) {
		if match[0] >= done && maybeSecret(strings.TrimRight(text[match[0]:match[1]], "= ")) {
			masked.WriteString(text[done:match[1]] + Mask)
			done = match[1] + wordLength(text[match[1]:])
		}
	}
	return masked.String() + text[done:]
}

// MaskLines is MaskText for a log or a message, in which a secret ends with its line at the latest.
func MaskLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = MaskText(line)
	}
	return strings.Join(lines, "\n")
}

// maybeSecret casts a wider net than IsSecret, which also keeps properties from scripts.
func maybeSecret(name string) bool {
	return IsSecret(name) || strings.HasSuffix(name, "_KEY") || strings.HasSuffix(name, "_PASS")
}

// wordLength measures text up to its first space outside quotes.
func wordLength(text string) int {
	var quote rune
	for i, r := range text {
		switch {
		case quote == 0 && r == ' ':
			return i
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
		case quote != 0 && r == quote:
			quote = 0
		}
	}
	return len(text)
}
