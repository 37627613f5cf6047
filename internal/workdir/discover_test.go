package workdir

import (
	"os"
	"strings"
	"testing"
)

const wordCount = `#!/usr/bin/env python3
import re, sys
from collections import Counter
counts = Counter()
for line in sys.stdin:  # counts the data
    counts.update(re.findall(r"[a-z']+", line.lower()))
for word, count in counts.items():
    print(f"{word}\t{count}")
`

func TestDiscover(t *testing.T) {
	for name, c := range map[string]struct {
		command string
		files   []string
		shipped string
		want    string
	}{
		"script and side file":    {"./m", []string{"m", "cat - side", "side", "other", "other", ""}, "", "m side"},
		"option value":            {"m --stop=d/stop", []string{"m", "", "d/stop", ""}, "", "d/stop m"},
		"quoted with a space":     {"sh m", []string{"m", `cat "stop words" 'a,b'`, "stop words", "", "a,b", ""}, "", "a,b m stop words"},
		"keywords are no names":   {"python3 m.py", []string{"m.py", wordCount, "in", "", "data", "", "line", ""}, "", "m.py"},
		"nor in a shell":          {"m", []string{"m", "# see notes\nfor a in b; do :; done", "in", "", "notes", ""}, "", "m"},
		"beside the script":       {"bin/m", []string{"bin/m", `. $(dirname $0)/lib; cat $here/x`, "bin/lib", "cat y", "bin/x", "", "y", ""}, "", "bin/lib bin/m bin/x y"},
		"joined path":             {"m.py", []string{"m.py", `open(os.path.join("d", "e", "s.txt"))`, "d/e/s.txt", "", "d/t.txt", ""}, "", "d/e/s.txt m.py"},
		"sys.path":                {"m.py", []string{"m.py", "sys.path.append('lib')\nimport h", "lib/h.py", ""}, "", "lib/h.py m.py"},
		"imports":                 {"m.py", []string{"m.py", "import a as z, b; import c\ntry: import d", "a.py", "import m", "b.py", "", "c.py", "", "d.py", "", "z.py", ""}, "", "a.py b.py c.py d.py m.py"},
		"packages":                {"m.py", []string{"m.py", "from p.q import (\n r,\n)", "p/__init__.py", "from . import s", "p/s.py", "", "p/q/r.py", "from ..t import *", "p/t.py", "", "p/u.py", ""}, "", "m.py p/__init__.py p/q/r.py p/s.py p/t.py"},
		"python -m":               {"python3 -m p", []string{"p/__main__.py", ""}, "", "p/__main__.py"},
		"require and use":         {"node m.js m.pl", []string{"m.js", "require('./h')", "h.js", "", "m.pl", "use Mine;", "Mine.pm", ""}, "", "Mine.pm h.js m.js m.pl"},
		"shipped script":          {"cat", []string{"bin/m.py", "open('side'); 'm.py'", "side", "", "m.py", ""}, "bin/m.py", "side"},
		"inside a shipped folder": {"src/m", []string{"d/src/m", "cat side src/x", "side", "", "src/x", ""}, "d/src", "side"},
		"absolute script":         {"python3 DIR/m.py", []string{"m.py", "open('side')", "side", ""}, "", "side"},
		"outside":                 {"cat ../secret d/../../secret", []string{"../secret", ""}, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			dir := tree(t, c.files...)
			var shipped []File
			if c.shipped != "" {
				shipped = []File{{Source: "file:" + dir + "/" + c.shipped, Name: c.shipped[strings.LastIndex(c.shipped, "/")+1:]}}
			}
			args := strings.Fields(c.command)
			for i := range args {
				args[i] = strings.Replace(args[i], "DIR", dir, 1)
			}
			var names []string
			for _, file := range Discover(dir, [][]string{args, nil}, shipped) {
				names = append(names, file.Name)
				if !file.Writable || file.Source != "file://"+dir+"/"+file.Name {
					t.Errorf("got %+v", file)
				}
			}
			if got := strings.Join(names, " "); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestDiscoverLeavesLargeAndSpecialFiles(t *testing.T) {
	dir := tree(t, "limit.py", "'side'", "over", "", "side", "")
	must(t, os.Truncate(dir+"/limit.py", MaxDiscoveredBytes))
	must(t, os.Truncate(dir+"/over", MaxDiscoveredBytes+1))
	shell(t, dir, "mkfifo pipe.sh")
	if got := Discover(dir, [][]string{{"sh", "-c", "cat limit.py over pipe.sh"}}, nil); len(got) != 1 || got[0].Name != "limit.py" {
		t.Errorf("got %+v", got)
	}
}

func BenchmarkDiscover(b *testing.B) {
	dir := tree(b, "m.py", wordCount, "r.py", wordCount)
	for b.Loop() {
		Discover(dir, [][]string{{"python3", "m.py"}, {"./r.py"}}, nil)
	}
}
