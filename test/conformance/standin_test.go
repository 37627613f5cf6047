package conformance

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/dsnet/compress/bzip2"
)

// standIns are tools that the cases use and a machine may lack. The test binary acts as one when called by its name.
var standIns = map[string]func(args []string) error{"bzip2": bzip2Tool, "mkzip": zipTool}

func runStandIn(tool func([]string) error) (status int) {
	if err := tool(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, os.Args[0]+":", err)
		return 1
	}
	return 0
}

// linkStandIns returns a folder that holds the stand-ins.
func linkStandIns(t *testing.T) string {
	t.Helper()
	self, err := os.Executable()
	dir := t.TempDir()
	for name := range standIns {
		err = errors.Join(err, os.Symlink(self, filepath.Join(dir, name)))
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// zipTool is `mkzip ARCHIVE FOLDER`.
func zipTool(args []string) error {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	err := filepath.WalkDir(args[1], func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		member, err := w.Create(path)
		if err == nil {
			_, err = member.Write(content)
		}
		return err
	})
	if err := errors.Join(err, w.Close()); err != nil {
		return err
	}
	return os.WriteFile(args[0], archive.Bytes(), 0o644)
}

// bzip2Tool is `bzip2` as a filter, or `bzip2 -dc FILE`.
func bzip2Tool(args []string) error {
	switch {
	case len(args) == 0:
		w, err := bzip2.NewWriter(os.Stdout, nil)
		if err != nil {
			return err
		}
		_, err = io.Copy(w, os.Stdin)
		return errors.Join(err, w.Close())
	case len(args) == 2 && args[0] == "-dc":
		packed, err := os.ReadFile(args[1])
		if err != nil {
			return err
		}
		r, err := bzip2.NewReader(bytes.NewReader(packed), nil)
		if err == nil {
			_, err = io.Copy(os.Stdout, r)
		}
		return err
	}
	return fmt.Errorf("the stand-in does not know %q", args)
}
