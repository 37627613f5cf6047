package conf

import (
	"errors"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"kozo/internal/problem"
)

// folder writes files, given as name and text in turn, into a new folder.
func folder(t *testing.T, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for file := range slices.Chunk(files, 2) {
		path := filepath.Join(dir, file[0])
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(file[1]), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func document(body string) string {
	return `<configuration xmlns:xi="http://www.w3.org/2001/XInclude">` + body + "</configuration>"
}

func setting(name, value string) string {
	return "<property><name>" + name + "</name><value>" + value + "</value></property>"
}

func TestLoadSite(t *testing.T) {
	home := folder(t,
		"etc/hadoop/core-site.xml", document(`<property><name> fixed </name><value>core</value><final>true</final></property>
			<property name="short" value="form"/><xi:include href="sub/more.xml"/>
			<xi:include href="absent.xml"><xi:fallback>`+setting("fell", "back")+`</xi:fallback></xi:include>`+setting("kept", " a&amp;<![CDATA[<]]>")),
		"etc/hadoop/sub/more.xml", document(setting("fs.default.name", "hdfs://nn")+setting("later", "core")),
		"etc/hadoop/yarn-site.xml", document(setting("fixed", "yarn")+setting("later", "yarn")+setting("kept", "")))
	c, err := LoadSite(func(name string) string { return map[string]string{"HADOOP_HOME": home}[name] })
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{"fixed": "core", "short": "form", "fs.defaultFS": "hdfs://nn", "later": "yarn", "fell": "back", "kept": " a&<"}
	if got := maps.Collect(c.All()); !maps.Equal(got, want) || c.Given("fixed") {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEncodings(t *testing.T) {
	declared := func(encoding, value string) string {
		return `<?xml version="1.0" encoding="` + encoding + `"?>` + document(setting("a", value))
	}
	var little, big []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + declared("Shift_JIS", "é"))) {
		little, big = append(little, byte(unit), byte(unit>>8)), append(big, byte(unit>>8), byte(unit))
	}
	for _, text := range []string{
		"\ufeff" + declared("UTF-8", "é"), "\ufeff" + declared("ISO-8859-1", "é"), "\r\n\r\n" + declared("UTF-8", "é") + "\r\n\r\n",
		declared("ISO-8859-1", "\xe9"), declared("Cp1252", "\xe9"), declared("GBK", "\xa8\xa6"), declared("UTF-16", "é"),
		string(little), string(big), string(little[2:]), string(big[2:]), "<!-- \x90\xdd\x92\xe8 -->" + document(setting("a", "&#233;")),
	} {
		c := New()
		if err := c.LoadFile(filepath.Join(folder(t, "c.xml", text), "c.xml")); err != nil || c.Get("a") != "é" {
			t.Errorf("%.60q gives %q, %v", text, c.Get("a"), err)
		}
	}
}

func TestShiftJISIncludedFromAFolderWithSpaces(t *testing.T) {
	for _, label := range []string{"Shift_JIS", "Windows-31J", "MS932"} {
		dir := folder(t, "mes réglages/j.xml", `<?xml version="1.0" encoding="`+label+`"?>`+document(setting("a", "\x95\x5c")))
		uri := url.URL{Scheme: "file", Path: dir + "/mes réglages/j.xml"}
		c := New()
		if err := c.LoadFile(folder(t, "c.xml", document(`<xi:include href="`+uri.String()+`"/>`)) + "/c.xml"); err != nil || c.Get("a") != "表" {
			t.Errorf("%s gives %q, %v", label, c.Get("a"), err)
		}
	}
}

func TestBadFiles(t *testing.T) {
	for text, want := range map[string]string{
		"":                             "no XML element",
		"<configuration>\n<property>":  "line 2",
		document(setting("a", "\xe9")): "invalid UTF-8",
		`<?xml version="1.0" encoding="klingon"?><configuration/>`: "unknown encoding",
		document(`<xi:include href="c.xml"/>`):                     "include itself",
		document(`<xi:include href="absent.xml"/>`):                "includes absent.xml",
	} {
		err := New().LoadFile(filepath.Join(folder(t, "c.xml", text), "c.xml"))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "c.xml") || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func TestParseGeneric(t *testing.T) {
	dir := folder(t, "c.xml", document(setting("a", "file")+setting("b", "file")+setting("fs.defaultFS", "file")))
	c := New()
	rest, warnings, err := ParseGeneric(c, strings.Fields(
		`-Da=x=y --conf c.xml -fs=nn:8020 -D "q=1" -D odd -conf absent.xml -files f -files g -jt local -ls -D z=1`), dir)
	want := map[string]string{
		"a": "x=y", "b": "file", "q": "1", "fs.defaultFS": "hdfs://nn:8020", Files: "f,g",
		"mapreduce.framework.name": "local", "yarn.resourcemanager.address": "local",
	}
	if got := maps.Collect(c.All()); err != nil || !maps.Equal(got, want) || !slices.Equal(rest, []string{"-ls", "-D", "z=1"}) || len(warnings) != 2 {
		t.Errorf("got %q, the rest %q, warnings %q, %v", got, rest, warnings, err)
	}
	for _, args := range [][]string{{"-D"}, {"-fs", "-D", "a=b"}} {
		if _, _, err := ParseGeneric(New(), args, dir); problem.KindOf(err) != problem.Usage {
			t.Errorf("%q gives %v", args, err)
		}
	}
}
