// Package conf holds Hadoop properties: their old and new names, their files and the generic options that set them.
package conf

import (
	"errors"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kozo/internal/javatext"
	"kozo/internal/problem"
)

// Conf is a set of properties. Every method takes a property's old name as well as its current one.
// It may be read by many goroutines once nothing changes it.
type Conf struct {
	properties map[string]property
	// outside gives the variables that are not properties: this process's own or, once decoded, the sender's.
	outside func(name string) (string, bool)
}

type property struct {
	// value is as written, with its variables.
	value string
	rank  rank
}

// rank decides what may replace a value.
type rank int

const (
	fromFile rank = iota
	finalInFile
	fromOldName
	fromSet
)

// New returns a Conf with no properties. Defaults belong to the code that reads a property.
func New() *Conf { return &Conf{properties: map[string]property{}, outside: processVariable} }

// Clone returns an independent copy.
func (c *Conf) Clone() *Conf { return &Conf{properties: maps.Clone(c.properties), outside: c.outside} }

// Set gives a property a value that no file replaces, whether it is loaded earlier or later.
func (c *Conf) Set(name, value string) {
	c.properties[Current(javatext.Trim(name))] = property{value, fromSet}
}

// Unset removes a property.
func (c *Conf) Unset(name string) { delete(c.properties, Current(name)) }

// Given reports whether a property has its value from Set or Define, and not from a file.
func (c *Conf) Given(name string) bool { return c.properties[Current(name)].rank >= fromOldName }

// Lookup returns a property's value, with its variables expanded.
func (c *Conf) Lookup(name string) (string, bool) {
	p, ok := c.properties[Current(name)]
	value, _ := expand(p.value, c.variable)
	return value, ok
}

// Get returns a property's value, or "" if it is not set.
func (c *Conf) Get(name string) string {
	value, _ := c.Lookup(name)
	return value
}

// String returns a property's value, which may be empty, or fallback if it is not set.
func (c *Conf) String(name, fallback string) string {
	if value, ok := c.Lookup(name); ok {
		return value
	}
	return fallback
}

// Strings returns the items of a comma-separated list, trimmed, without the empty ones.
func (c *Conf) Strings(name string) []string {
	var items []string
	for item := range strings.SplitSeq(c.Get(name), ",") {
		if item = javatext.Trim(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Bool reads true or false in any case. As in Hadoop, any other value gives fallback.
func (c *Conf) Bool(name string, fallback bool) bool {
	switch strings.ToLower(javatext.Trim(c.Get(name))) {
	case "true":
		return true
	case "false":
		return false
	}
	return fallback
}

// Int reads a 32-bit number, in decimal or, after 0x, in hexadecimal.
func (c *Conf) Int(name string, fallback int) (int, error) {
	n, err := c.integer(name, int64(fallback), 32)
	return int(n), err
}

// Int64 is Int for 64 bits.
func (c *Conf) Int64(name string, fallback int64) (int64, error) {
	return c.integer(name, fallback, 64)
}

func (c *Conf) integer(name string, fallback int64, bits int) (int64, error) {
	value, ok := c.Lookup(name)
	if !ok {
		return fallback, nil
	}
	digits, base := strings.ToLower(javatext.Trim(value)), 10
	if strings.HasPrefix(digits, "0x") || strings.HasPrefix(digits, "-0x") {
		digits, base = strings.Replace(digits, "0x", "", 1), 16
	}
	n, err := strconv.ParseInt(digits, base, bits)
	if errors.Is(err, strconv.ErrRange) {
		return 0, badValue(name, value, "does not fit in "+strconv.Itoa(bits)+" bits")
	} else if err != nil {
		return 0, badValue(name, value, "is not a whole number")
	}
	return n, nil
}

// Bytes reads a size: a whole number, with k, m, g, t, p or e after it for a power of 1024.
func (c *Conf) Bytes(name string, fallback int64) (int64, error) {
	value, ok := c.Lookup(name)
	if !ok {
		return fallback, nil
	}
	digits, shift := strings.ToLower(javatext.Trim(value)), 0
	if digits != "" {
		if shift = 10 * (strings.IndexByte("kmgtpe", digits[len(digits)-1]) + 1); shift > 0 {
			digits = digits[:len(digits)-1]
		}
	}
	n, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || n<<shift>>shift != n {
		return 0, badValue(name, value, "is not a size such as 4096, 64k or 128m")
	}
	return n << shift, nil
}

// Float reads a number with a fraction.
func (c *Conf) Float(name string, fallback float64) (float64, error) {
	value, ok := c.Lookup(name)
	if !ok {
		return fallback, nil
	}
	f, ok := javatext.ParseDouble([]byte(value))
	if !ok {
		return 0, badValue(name, value, "is not a number")
	}
	return f, nil
}

func badValue(name, value, fault string) error {
	if old := OldNames(name); len(old) > 0 {
		name += " (" + old[0] + ")"
	}
	return problem.New(problem.Failure, "property %s: %q %s", name, value, fault)
}

// All yields each property's current name and expanded value, sorted by name.
func (c *Conf) All() iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		for _, name := range slices.Sorted(maps.Keys(c.properties)) {
			if !yield(name, c.Get(name)) {
				return
			}
		}
	}
}
