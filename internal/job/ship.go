package job

import (
	"cmp"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"kozo/internal/conf"
	"kozo/internal/problem"
	"kozo/internal/show"
	"kozo/internal/store"
)

// ErrNoCacheFile is in the chain of the error for a missing -cacheFile or -cacheArchive, for which Hadoop exits with 2.
var ErrNoCacheFile = errors.New("bad input path")

// ship gathers all that is to be shipped into the two cache properties, with local names made absolute.
// It returns the name in a task's folder of each -file, by its real path.
func (t *translator) ship() map[string]string {
	files := slices.Concat(t.cached("cacheFile", propFiles), t.listed("files", conf.Files))
	archives := slices.Concat(t.cached("cacheArchive", propArchives), t.listed("archives", conf.Archives))
	shippedAs := map[string]string{}
	for _, name := range t.line.values["file"] {
		for _, file := range t.locate("file", Shipped{Source: name}) {
			files = append(files, file)
			if _, _, local := store.SplitURI(file.Source); strings.HasPrefix(file.Source, store.LocalRoot) {
				shippedAs[t.realPath(local)] = path.Base(local)
			}
		}
	}
	for property, list := range map[string][]Shipped{propFiles: files, propArchives: archives} {
		if len(list) > 0 {
			t.conf.Set(property, formatShipped(list))
		}
	}
	return shippedAs
}

// cached reads -cacheFile or -cacheArchive or, without it, its property. Their bare paths are on the default store.
func (t *translator) cached(option, property string) []Shipped {
	items := t.conf.Strings(property)
	if t.line.has(option) {
		items = strings.FieldsFunc(strings.Join(t.line.values[option], ","), func(r rune) bool { return r == ',' })
	}
	var all []Shipped
	named := map[string]bool{}
	for _, item := range items {
		file := parseShipped(item)
		if file.Name == "" && t.line.has(option) {
			t.fail(problem.New(problem.Usage, "You need to specify the uris as scheme://path#linkname").
				WithFix("Write -%s %s", option, show.Command(item+"#"+path.Base(item))))
		} else if named[file.Name] && t.line.has(option) {
			t.fail(problem.New(problem.Usage, "-%s has #%s twice; give each URI a different link name", option, file.Name))
		}
		named[file.Name] = true
		if scheme, _, _ := store.SplitURI(file.Source); scheme == "" && !t.bareIsLocal() {
			all = append(all, file)
		} else {
			all = append(all, t.locate(option, file)...)
		}
	}
	return all
}

// listed reads -files or -archives, whose bare paths are local.
func (t *translator) listed(option, property string) []Shipped {
	list, ok := t.conf.Lookup(property)
	if !ok {
		return nil
	}
	var all []Shipped
	for item := range strings.SplitSeq(strings.TrimRight(list, ","), ",") {
		all = append(all, t.locate(option, parseShipped(item))...)
	}
	return all
}

// locate checks that a local file is there and returns it by its URI, or returns the matches of a local glob.
func (t *translator) locate(option string, file Shipped) []Shipped {
	scheme, _, name := store.SplitURI(file.Source)
	if scheme != "" && !strings.EqualFold(scheme, "file") {
		return []Shipped{file}
	}
	if name == "" {
		t.fail(problem.New(problem.Usage, "-%s: File name can't be empty string", option))
		return nil
	}
	local := t.localPath(name)
	_, err := os.Stat(local)
	if err == nil {
		return []Shipped{{Source: store.LocalRoot + local, Name: file.Name}}
	}
	var matches []Shipped
	for _, match := range t.glob(name) {
		matches = append(matches, Shipped{Source: store.LocalRoot + match, Name: file.Name})
	}
	if matches == nil {
		t.fail(missingFile(option, name, local, err))
	}
	return matches
}

func (t *translator) glob(pattern string) []string {
	if !filepath.IsAbs(pattern) {
		pattern = filepath.Join(store.Escape(t.realPath(".")), pattern)
	}
	matches, _ := filepath.Glob(pattern) // A malformed pattern is a name that is not there.
	return matches
}

func missingFile(option, name, local string, cause error) error {
	switch {
	case !errors.Is(cause, fs.ErrNotExist):
		return problem.New(problem.Usage, "-%s: %w", option, cause)
	case strings.HasPrefix(option, "cache"):
		return problem.New(problem.Launch, "%w : File %s does not exist", ErrNoCacheFile, store.LocalRoot+local)
	}
	err := problem.New(problem.Usage, "-%s: File %s does not exist", option, local)
	switch {
	case option == "file" && strings.ContainsAny(name, ",#"):
		return err.WithFix("Lists with commas and #names belong to -files: write -files %s, before the streaming options.", show.Command(name))
	case strings.HasPrefix(name, "~"):
		return err.WithFix("The shell does not expand ~ inside a list or quotes: write $HOME.")
	}
	return err.WithFix("A path without a scheme is a local file here; name one on another store by its URI.")
}

// localPath makes a name absolute. The parent of a folder that was entered by a link is the parent of its target.
func (t *translator) localPath(name string) string {
	switch {
	case filepath.IsAbs(name):
		return filepath.Clean(name)
	case !filepath.IsLocal(name) && name != "":
		return filepath.Join(t.realPath("."), name)
	}
	return filepath.Join(t.dir, name)
}

// realPath is localPath with links followed, if they can be.
func (t *translator) realPath(name string) string {
	local := t.localPath(name)
	target, _ := filepath.EvalSymlinks(local)
	return cmp.Or(target, local)
}

// parseShipped reads URI[#name]. A percent sign that starts no escape stands for itself.
func parseShipped(item string) Shipped {
	unescape := func(text string) string {
		if plain, err := url.PathUnescape(text); err == nil {
			return plain
		}
		return text
	}
	source, name, _ := strings.Cut(item, "#")
	return Shipped{Source: unescape(source), Name: unescape(name)}
}

func formatShipped(files []Shipped) string {
	escape := strings.NewReplacer("%", "%25", ",", "%2C", "#", "%23", " ", "%20", "$", "%24")
	items := make([]string, len(files))
	for i, file := range files {
		if items[i] = escape.Replace(file.Source); file.Name != "" {
			items[i] += "#" + escape.Replace(file.Name)
		}
	}
	return strings.Join(items, ",")
}

// shipped reads the cache properties. Of two files with one name the first counts, as in Hadoop.
func (r *reader) shipped() []Shipped {
	var all []Shipped
	sources := map[string]string{}
	for _, property := range []string{propFiles, propArchives} {
		for _, item := range r.conf.Strings(property) {
			file := parseShipped(item)
			_, _, source := store.SplitURI(file.Source)
			file.Name, file.Unpack = cmp.Or(file.Name, path.Base(source)), property == propArchives
			switch first, taken := sources[file.Name]; {
			case strings.ContainsAny(file.Name, "/\x00") || file.Name == "." || file.Name == "..":
				r.fail(problem.New(problem.Usage, "%s cannot be shipped under the name %q", conf.MaskText(file.Source), file.Name).
					WithFix("After #, give a plain name with no slash. To keep a layout, ship the folder that holds the file."))
			case !taken:
				all, sources[file.Name] = append(all, file), file.Source
			case first != file.Source:
				r.warn("%s is not shipped, because %s has the name %s too; give one another with #name", file.Source, first, file.Name)
			}
		}
	}
	return all
}
