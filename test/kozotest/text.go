package kozotest

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Lacks returns an error that names the phrases which are not in a text, or nil if all are.
func Lacks(text string, phrases ...string) error {
	var missing []string
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			missing = append(missing, phrase)
		}
	}
	if missing == nil {
		return nil
	}
	return fmt.Errorf("no %q in:\n%s", missing, text)
}

// Says fails the test unless a text has all the phrases.
func Says(tb testing.TB, text string, phrases ...string) {
	tb.Helper()
	if err := Lacks(text, phrases...); err != nil {
		tb.Error(err)
	}
}

// Decode parses JSON.
func Decode[T any](tb testing.TB, text string) (value T) {
	tb.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		tb.Fatalf("%v in %q", err, text)
	}
	return value
}

// Gzip returns a text compressed.
func Gzip(text string) string {
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text) // memory takes any write
	w.Close()
	return packed.String()
}

// Tree returns the content of each file below a folder, by path.
func Tree(tb testing.TB, dir string) map[string]string {
	tb.Helper()
	files := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		files[path] = string(content)
		return err
	})
	if err == nil && len(files) == 0 {
		err = errors.New("there is no file in " + dir)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return files
}
