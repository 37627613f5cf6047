package job

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"kozo/internal/conf"
	"kozo/internal/problem"
	"kozo/internal/store"
)

// maxVariable is the longest NAME=value that Linux lets a program start with.
const maxVariable = 128<<10 - 1

// Environment returns the NAME=value pairs that all of the job's scripts get: the properties that hold no secret,
// under all their names, and then Env. Of two with one name, the later counts.
func (j *Job) Environment() []string { return slices.Clip(j.environment) }

// Variables returns the NAME=value pairs for a property, under its current name and its old ones.
func Variables(name, value string) []string {
	name = conf.Current(name)
	pairs := []string{variableName(name) + "=" + value}
	for _, old := range conf.OldNames(name) {
		pairs = append(pairs, variableName(old)+"="+value)
	}
	return pairs
}

func variableName(property string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, property)
}

func (r *reader) addedEnvironment() []string {
	return slices.DeleteFunc(strings.Split(r.text(EnvironmentProperty, ""), " "), func(word string) bool {
		return strings.IndexByte(word, '=') < 1
	})
}

// exported returns the properties as scripts see them: with defaults, and with local paths made absolute.
func (r *reader) exported(j *Job) *conf.Conf {
	c := r.conf.Clone()
	for _, pair := range [...][2]string{
		{propName, j.Name},
		{propReduces, "1"},
		{propCompress, "false"},
		{propSortSize, "100"},
		{"mapreduce.job.maps", "1"},
		{"mapreduce.job.queuename", "default"},
		{"mapreduce.map.maxattempts", strconv.Itoa(defaultAttempts)},
		{"mapreduce.reduce.maxattempts", strconv.Itoa(defaultAttempts)},
		{"mapreduce.task.timeout", strconv.Itoa(defaultTimeoutMillis)},
		{"mapreduce.input.lineinputformat.linespermap", "1"},
	} {
		if !r.has(pair[0]) {
			c.Set(pair[0], pair[1])
		}
	}
	if dir, isLocal := strings.CutPrefix(c.Get(propWorkingDir), store.LocalRoot); isLocal {
		qualify := func(name string) string {
			switch scheme, _, _ := store.SplitURI(name); {
			case scheme != "":
				return name
			case path.IsAbs(name):
				return store.LocalRoot + path.Clean(name)
			}
			return store.LocalRoot + path.Join(dir, name)
		}
		inputs := slices.Clone(j.Inputs)
		for i, name := range inputs {
			inputs[i] = qualify(name)
		}
		c.Set(propInputs, joinEscaped(inputs))
		c.Set(propOutput, qualify(j.Output))
	}
	return c
}

func (r *reader) environment(j *Job) []string {
	if !slices.ContainsFunc(j.Stages(), func(s *Stage) bool { return s.Args != nil }) {
		return nil
	}
	var pairs []string
	c, limit := r.exported(j), r.int(propTruncate, -1)
	masked := c.Masked()
	for name, value := range c.All() {
		if value == "" || name == "" || strings.HasPrefix(name, "kozo.") {
			continue
		}
		if masked[name] != value {
			if r.conf.Given(name) && !isHadoops(name) {
				r.warn("%s looks like a secret, so scripts do not get it; pass it with -cmdenv if they need it", name)
			}
			continue
		}
		if limit >= 0 {
			value = truncate(value, limit)
		}
		pairs = append(pairs, r.fit(name, Variables(name, value))...)
	}
	for _, pair := range j.Env {
		if name, _, _ := strings.Cut(pair, "="); len(pair) > maxVariable {
			r.fail(tooLong("-cmdenv "+name, len(pair)).WithFix("Put the value in a file and ship it with -files."))
		}
	}
	return append(pairs, j.Env...)
}

func isHadoops(property string) bool {
	prefix, _, _ := strings.Cut(property, ".")
	return slices.Contains([]string{"fs", "dfs", "hadoop", "ssl", "yarn", "mapreduce", "stream", conf.Files, conf.Archives}, prefix)
}

// truncate keeps the first limit characters, counted as Java counts them.
func truncate(value string, limit int) string {
	for i, r := range value {
		if limit -= utf16.RuneLen(r); limit < 0 {
			return value[:i]
		}
	}
	return value
}

// fit shortens a property's variables if they are lists that kozo made and are too long. For any other it fails the job.
func (r *reader) fit(property string, pairs []string) []string {
	longest := len(slices.MaxFunc(pairs, func(a, b string) int { return len(a) - len(b) }))
	switch {
	case longest <= maxVariable:
	case property == EnvironmentProperty:
		return nil // Scripts get its parts.
	case slices.Contains([]string{propInputs, propFiles, propArchives, conf.Files, conf.Archives, conf.LibJars}, property):
		r.warn("scripts see only the start of %s: the whole list is too long for an environment variable", variableName(property))
		for i, pair := range pairs {
			if len(pair) > maxVariable {
				pairs[i] = pair[:max(strings.LastIndexByte(pair[:maxVariable], ','), strings.IndexByte(pair, '=')+1)]
			}
		}
	default:
		r.fail(tooLong("property "+property, longest).
			WithFix("Put the value in a file and ship it with -files, or set -D %s=20000 if scripts do not need all of it.", propTruncate))
	}
	return pairs
}

func tooLong(what string, length int) *problem.Error {
	return problem.New(problem.Failure, "%s makes an environment variable of %d bytes, and no script can start with one over %d",
		what, length, maxVariable)
}
