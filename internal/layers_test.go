package internal

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A layer's packages may import each other, the vocabulary, and the layers that it uses.
type layer struct{ name, packages, uses string }

var layers = []layer{
	{"faces", "cli hadoopcli fsshell shim progress web", "entry analysis description settings data storage"},
	{"entry", "engine replay trial locate", "control analysis task description settings data storage"},
	{"control", "coordinator worker cluster launch exchange peer", "task description settings data storage"},
	{"analysis", "history doctor report", "settings"},
	{"task", "task script reaper workdir explain preflight", "description settings data storage"},
	{"description", "job", "settings data storage"},
	{"data", "split input record keyspec sorter shuffle balance builtin output codec seqfile plaintext", "storage"},
	{"storage", "store", "settings"},
	{"settings", "conf", ""},
	{"vocabulary", "id event counter problem home show printable javatext arena wipe mailbox version testenv", ""},
}

func layerOf(t *testing.T, path string) layer {
	name, _, _ := strings.Cut(path, "/")
	i := slices.IndexFunc(layers, func(l layer) bool { return slices.Contains(strings.Fields(l.packages), name) })
	if i < 0 {
		t.Fatalf("package %s is in no layer", name)
	}
	return layers[i]
}

func TestImportsPointDown(t *testing.T) {
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		from := layerOf(t, path)
		allowed := append(strings.Fields(from.uses), from.name, "vocabulary")
		for _, spec := range file.Imports {
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "kozo/internal/")
			if ours && !slices.Contains(allowed, layerOf(t, imported).name) {
				t.Errorf("%s imports %s, and %s may not use %s", path, imported, from.name, layerOf(t, imported).name)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
