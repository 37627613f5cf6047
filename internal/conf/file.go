package conf

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"kozo/internal/javatext"
	"kozo/internal/problem"
)

// maxIncludes bounds the files that one configuration file may bring in, and so ends a circle of them.
const maxIncludes = 200

// SiteDir returns the folder of Hadoop's site files, which need not exist.
func SiteDir(getenv func(string) string) string {
	if dir := getenv("HADOOP_CONF_DIR"); dir != "" {
		return dir
	}
	if home := getenv("HADOOP_HOME"); home != "" {
		dir := filepath.Join(home, "etc", "hadoop")
		if _, err := os.Stat(dir); err == nil {
			return dir
		}
	}
	return "/etc/hadoop/conf"
}

// LoadSite reads those site files that SiteDir has.
func LoadSite(getenv func(string) string) (*Conf, error) {
	c, dir := New(), SiteDir(getenv)
	for _, name := range []string{"core-site.xml", "hdfs-site.xml", "mapred-site.xml", "yarn-site.xml"} {
		if err := c.LoadFile(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return c, nil
}

// LoadFile adds the properties of a Hadoop XML file. They replace those of earlier files, except final ones.
// The error matches fs.ErrNotExist only if path itself is missing.
func (c *Conf) LoadFile(path string) error {
	return (&loader{conf: c}).load(path)
}

type loader struct {
	conf     *Conf
	includes int
}

// element is any XML element.
type element struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Text       string     `xml:",chardata"`
	Children   []element  `xml:",any"`
}

func (e *element) child(name string) *element {
	for i := len(e.Children) - 1; i >= 0; i-- {
		if e.Children[i].XMLName.Local == name {
			return &e.Children[i]
		}
	}
	return nil
}

// field returns the text of the child called name, or else the attribute. An empty child counts as absent.
func (e *element) field(name string) (string, bool) {
	if child := e.child(name); child != nil && child.Text != "" {
		return child.Text, true
	}
	for _, a := range e.Attributes {
		if a.Name.Local == name {
			return a.Value, true
		}
	}
	return "", false
}

func (l *loader) load(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("read configuration: %w", err)
	}
	defer file.Close()
	var root element
	switch err := newXMLDecoder(file).Decode(&root); {
	case errors.Is(err, io.EOF):
		return fmt.Errorf("read configuration %s: the file has no XML element", path)
	case err != nil && strings.HasSuffix(err.Error(), "invalid UTF-8"):
		return problem.New(problem.Failure, "read configuration %s: %w", path, err).
			WithFix(`Save the file as UTF-8, or name its encoding on its first line, as in <?xml version="1.0" encoding="Shift_JIS"?>`)
	case err != nil:
		return fmt.Errorf("read configuration %s: %w", path, err)
	}
	return l.visit(&root, path)
}

func (l *loader) visit(e *element, path string) error {
	switch e.XMLName.Local {
	case "property":
		l.add(e)
		return nil
	case "include":
		return l.include(e, path)
	}
	for i := range e.Children {
		if err := l.visit(&e.Children[i], path); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) add(e *element) {
	name, named := e.field("name")
	name = Current(javatext.Trim(name))
	p, exists := l.conf.properties[name]
	if !named || p.rank != fromFile {
		return
	}
	if value, ok := e.field("value"); ok {
		p.value, exists = value, true
	}
	if final, _ := e.field("final"); final == "true" {
		p.rank = finalInFile
	}
	if exists {
		l.conf.properties[name] = p
	}
}

func (l *loader) include(e *element, from string) error {
	href, ok := e.field("href")
	if !ok {
		return nil
	}
	if l.includes++; l.includes > maxIncludes {
		return fmt.Errorf("read configuration %s: more than %d includes; does a file include itself?", from, maxIncludes)
	}
	if uri, err := url.Parse(href); err == nil && uri.Scheme == "file" && uri.Path != "" {
		href = uri.Path
	}
	err := l.load(resolve(filepath.Dir(from), href))
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if fallback := e.child("fallback"); fallback != nil {
		return l.visit(fallback, from)
	}
	return fmt.Errorf("read configuration %s: it includes %s, which is not a file on this machine", from, href)
}

// resolve returns the local path for a name or a file: URI that was written in dir.
func resolve(dir, name string) string {
	if name = strings.TrimPrefix(name, "file:"); filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}
