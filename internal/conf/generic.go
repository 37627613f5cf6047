package conf

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"kozo/internal/javatext"
	"kozo/internal/problem"
)

// The properties in which the generic options leave their lists, as the user wrote them.
const (
	Files    = "tmpfiles"
	Archives = "tmparchives"
	LibJars  = "tmpjars"
)

// GenericOption returns the name of the generic option that word is, or "" if it is none.
// If the word carries the value too, as -Dk=v and -fs=URI do, attached is true.
func GenericOption(word string) (name, value string, attached bool) {
	bare, ok := strings.CutPrefix(word, "-")
	if !ok {
		return "", "", false
	}
	bare = strings.TrimPrefix(bare, "-")
	switch name, value, attached = strings.Cut(bare, "="); name {
	case "D", "fs", "jt", "conf", "files", "archives", "libjars", "tokenCacheFile":
		return name, value, attached
	}
	if value, ok := strings.CutPrefix(bare, "D"); ok {
		return "D", value, true
	}
	return "", "", false
}

// Unquote drops a pair of double quotes around an option's whole value, as Hadoop's option parser does.
func Unquote(value string) string {
	if len(value) >= 2 && value[0] == '"' && strings.IndexByte(value[1:], '"') == len(value)-2 {
		return value[1 : len(value)-1]
	}
	return value
}

// ParseGeneric applies the generic options at the start of args to c, and returns the words from the first other one.
// -conf files are relative to dir. Whatever their order, -D wins over -fs, and both win over -conf.
func ParseGeneric(c *Conf, args []string, dir string) (rest, warnings []string, err error) {
	given := map[string][]string{}
	for len(args) > 0 {
		name, value, attached := GenericOption(args[0])
		if name == "" {
			break
		}
		if args = args[1:]; !attached {
			if len(args) == 0 || isGeneric(args[0]) {
				return nil, nil, problem.New(problem.Usage, "Missing argument for option: %s", name)
			}
			value, args = args[0], args[1:]
		}
		given[name] = append(given[name], Unquote(value))
	}

	if values := given["fs"]; values != nil {
		c.Set("fs.defaultFS", FileSystemURI(values[0]))
	}
	if values := given["jt"]; values != nil {
		if strings.EqualFold(values[0], "local") {
			c.Set("mapreduce.framework.name", "local")
		}
		c.Set("yarn.resourcemanager.address", values[0])
	}
	for _, name := range given["conf"] {
		if err := c.LoadFile(resolve(dir, name)); errors.Is(err, fs.ErrNotExist) {
			warnings = append(warnings, fmt.Sprintf("-conf %s is ignored: there is no such file", name))
		} else if err != nil {
			return nil, nil, err
		}
	}
	warnings = append(warnings, c.Define(given["D"])...)
	for option, property := range map[string]string{"files": Files, "archives": Archives, "libjars": LibJars} {
		if lists := given[option]; lists != nil {
			c.Set(property, strings.Join(lists, ","))
		}
	}
	if given["tokenCacheFile"] != nil {
		warnings = append(warnings, "-tokenCacheFile is ignored: kozo does not read Hadoop's token files")
	}
	return args, warnings, nil
}

func isGeneric(word string) bool {
	name, _, _ := GenericOption(word)
	return name != ""
}

// Define sets properties from name=value words, in order, and returns warnings about those that will have no effect.
// A MapReduce property's current name wins over its old one in any order, since Hadoop learns only later that they are one.
func (c *Conf) Define(definitions []string) (warnings []string) {
	for _, definition := range definitions {
		name, value, ok := strings.Cut(definition, "=")
		name = javatext.Trim(name)
		current := Current(name)
		switch {
		case !ok:
			warnings = append(warnings, fmt.Sprintf("-D %s is ignored: write it as name=value, with no spaces", name))
		case current == name || !strings.HasPrefix(current, "mapreduce."):
			c.Set(name, value)
		case c.properties[current].rank != fromSet:
			c.properties[current] = property{value, fromOldName}
		case c.properties[current].value != value:
			warnings = append(warnings, fmt.Sprintf("%s is ignored: its current name, %s, is set too", name, current))
		}
		if meant, ok := Suggest(name); ok {
			warnings = append(warnings, fmt.Sprintf("%s is not a Hadoop property and has no effect; did you mean %s?", name, meant))
		}
	}
	return warnings
}

// FileSystemURI reads the two old ways to name a file system, "local" and "host:port", and returns a URI as it is.
func FileSystemURI(name string) string {
	switch {
	case name == "local":
		return "file:///"
	case !strings.Contains(name, "/"):
		return "hdfs://" + name
	}
	return name
}
